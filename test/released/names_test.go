package released

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// These names are in the programs' internal packages, which this one cannot import. So it reads their source.

// productSource returns the text of the Go files under some directories, without their tests.
func productSource(t *testing.T, dirs ...string) string {
	var source strings.Builder
	for _, dir := range dirs {
		testtool.Must(t, filepath.WalkDir(testtool.Root(t, dir), func(file string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") {
				source.WriteString(testtool.ReadFile(t, file))
			}
			return err
		}))
	}
	return source.String()
}

// Users select by these keys, and the programs leave some on objects for a later run to find.
func TestOurLabelsAnnotationsAndTaintsStay(t *testing.T) {
	var now []string
	key := regexp.MustCompile(`"((?:npu\.)?openfuyao\.com/[\w.-]+)"`)
	for _, match := range key.FindAllStringSubmatch(productSource(t, "cmd", "fn", "internal"), -1) {
		if match[1] != policy.APIVersion {
			now = append(now, match[1])
		}
	}
	keeps(t, "keys.txt", now)
}

func TestTheAgentsMetricsAndTheirLabelsStay(t *testing.T) {
	var now []string
	labelList := regexp.MustCompile(`\[\]string\{(.*?)\}`)
	// A metric's definition reaches from its name to the next one's.
	for _, definition := range strings.Split(productSource(t, "cmd/npu-agent/internal/metrics"), `"npu_agent_`)[1:] {
		name, _, _ := strings.Cut(definition, `"`)
		now = append(now, "npu_agent_"+name)
		if match := labelList.FindStringSubmatch(definition); match != nil {
			for label := range strings.SplitSeq(match[1], ",") {
				now = append(now, fmt.Sprintf("npu_agent_%s{%s}", name, strings.Trim(label, `" `)))
			}
		}
	}
	keeps(t, "metrics.txt", now)
}

// The page is generated from the glossary, whose own test holds it to the names that the programs give.
func TestTheReasonsStatesAndProblemCodesStay(t *testing.T) {
	var now []string
	page := testtool.ReadFile(t, testtool.Root(t, "docs", "reference", "status-codes.md"))
	row := regexp.MustCompile("(?m)^\\| `(.*?)` \\|")
	for _, section := range strings.Split(page, "\n## ")[1:] {
		title, _, _ := strings.Cut(section, "\n")
		for _, match := range row.FindAllStringSubmatch(section, -1) {
			now = append(now, title+": "+match[1])
		}
	}
	keeps(t, "status.txt", now)
}
