package released

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/markdown"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// pages returns the manual's text by file.
func pages(t *testing.T) map[string]string {
	texts := map[string]string{}
	for _, file := range testtool.ManualPages(t) {
		texts[file] = testtool.ReadFile(t, file)
	}
	return texts
}

func TestEveryLinkLeadsSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	all := pages(t)
	link := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	heading := regexp.MustCompile(`(?m)^#+ (.*)$`)
	for file, text := range all {
		name, _ := filepath.Rel(testtool.Root(t), file)
		if name != "README.md" && !strings.Contains(all[testtool.Root(t, "README.md")], "("+filepath.ToSlash(name)+")") {
			t.Errorf("the README does not list %s", name)
		}
		for _, match := range link.FindAllStringSubmatch(text, -1) {
			target := file
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(file), match[1])
			}
			_, err := os.Stat(target)
			hasAnchor := match[2] == "" || slices.ContainsFunc(heading.FindAllStringSubmatch(all[target], -1), func(h []string) bool {
				return markdown.Anchor(h[1]) == match[2]
			})
			if err != nil || !hasAnchor {
				t.Errorf("%s: %s leads nowhere", filepath.Base(file), match[0])
			}
		}
	}
}

// A YAML example is an excerpt of a file that other tests run, or a spec that is rendered here.
func TestEveryYAMLExampleIsRealOrRenders(t *testing.T) {
	files, _ := filepath.Glob(testtool.Root(t, "overlays", "*", "*.yaml"))
	var overlays strings.Builder
	for _, file := range files {
		overlays.WriteString(testtool.ReadFile(t, file))
	}
	for file, text := range pages(t) {
		for _, example := range testtool.BlocksIn(text, "yaml") {
			// kubectl-npu's own tests apply the roles that its pages show.
			testedElsewhere := strings.Contains(overlays.String(), example) || strings.Contains(example, "\nkind: ClusterRole\n")
			if testedElsewhere || strings.HasPrefix(example, "# yaml-language-server") {
				continue
			}
			if strings.HasPrefix(example, "spec:\n") {
				example = "apiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\n" + example
				if !strings.Contains(example, "\n  driver:") {
					example += "  driver: {version: 25.5.0}\n"
				}
			}
			if findings := fn.Render(policy.Decode("example", []byte(example)), nil).Findings; findings.HasErrors() {
				t.Errorf("%s: this is in no overlay, and does not render:\n%s%v", filepath.Base(file), example, findings)
			}
		}
	}
}
