package initrepo

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/kustomization"
	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/git"
)

// bootstrapFile is what "flux bootstrap" leaves in the folder that it applies.
const bootstrapFile = "flux-system/gotk-sync.yaml"

// checkout is the working tree that the directory is in.
type checkout struct {
	// top is its real path, and path leads from there to the directory.
	top, path string
	// unknown says why Git cannot answer. Then top and path follow from the flags.
	unknown error
}

// ask returns Git's answer, or "" if it has none.
func (c checkout) ask(ctx context.Context, args ...string) string {
	if c.unknown != nil {
		return ""
	}
	answer, _ := git.Dir(c.top).Line(ctx, args...)
	return answer
}

// lacks is the error for a fact that neither Git nor a flag gave.
func (c checkout) lacks(fact, flag string) error {
	if c.unknown != nil {
		return exit.Usagef("the directory is in no Git checkout (%s); run init in a clone, or give %s",
			literal.Line(c.unknown.Error()), flag)
	}
	return exit.Usagef("Git knows no %s here; give %s", fact, flag)
}

// locate finds the top of the repository, and the path from there.
func (l *Layout) locate(ctx context.Context) error {
	present, missing, err := splitAtMissing(l.Dir)
	if err != nil {
		return err
	}
	c := &l.checkout
	if l.Path != "" {
		l.Path = path.Clean(filepath.ToSlash(l.Path))
		if !filepath.IsLocal(l.Path) {
			return exit.Usagef("--path %q must lead down from the top of the repository", l.Path)
		}
	}
	c.top, c.unknown = git.Dir(present).Line(ctx, "rev-parse", "--show-toplevel")
	switch {
	case c.unknown == nil:
		prefix, err := git.Dir(present).Line(ctx, "rev-parse", "--show-prefix")
		if err != nil {
			return err
		}
		c.path = path.Join(".", prefix, filepath.ToSlash(missing))
	case l.Path == "":
		return c.lacks("path", "--path, --repo-url and --branch")
	default:
		whole := filepath.ToSlash(filepath.Join(present, missing))
		top, endsInPath := strings.CutSuffix(whole, "/"+l.Path)
		if !endsInPath && l.Path != "." && l.CI != NoCI {
			return exit.Usagef("%s does not end in --path %s, so the CI job's place is unknown; mend that, or give --ci none", l.Dir, l.Path)
		}
		c.top, c.path = filepath.FromSlash(top), l.Path
	}
	l.Path = cmp.Or(l.Path, c.path)
	return cmp.Or(checkText("path", c.path), checkText("path", l.Path), c.refuseFluxFolder())
}

// splitAtMissing returns the real path of as much of dir as exists, and the rest.
func splitAtMissing(dir string) (present, missing string, err error) {
	present = filepath.Clean(dir)
	if !filepath.IsAbs(dir) {
		here, err := workingDirectory()
		if err != nil {
			return "", "", err
		}
		present = filepath.Join(here, dir)
	}
	for !exists(present) && present != filepath.Dir(present) {
		present, missing = filepath.Dir(present), filepath.Join(filepath.Base(present), missing)
	}
	if !policyfile.IsDirectory(present) {
		return "", "", fmt.Errorf("%s is not a directory", literal.Line(present))
	}
	present, err = filepath.EvalSymlinks(present)
	return present, missing, err
}

// workingDirectory follows any link that the user came through, as ".." does.
func workingDirectory() (string, error) {
	here, err := os.Getwd()
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(here)
}

// checkText refuses what would not stay text: GitHub, GitLab and Flux each expand a $ in their own way.
func checkText(what, text string) error {
	if strings.Contains(text, "$") || literal.Line(strings.ToValidUTF8(text, "$")) != text {
		return exit.Usagef("the %s %q has a $ or an unprintable character, which a GitOps object or a CI job would misread", what, text)
	}
	return nil
}

// refuseFluxFolder refuses a place where Flux applies every YAML file that it finds. It would take the policy for a manifest.
func (c checkout) refuseFluxFolder() error {
	for at := c.path; ; at = path.Dir(at) {
		folder := filepath.Join(c.top, at)
		if exists(filepath.Join(folder, bootstrapFile)) && !kustomization.In(folder) {
			return fmt.Errorf("every file below %s is applied by Flux, which would fail on the policy; choose a directory outside it", folder)
		}
		if at == "." {
			return nil
		}
	}
}

// ignored lists those of the paths, from the top, that Git would leave out of a commit.
func (c checkout) ignored(ctx context.Context, paths []string) []string {
	if c.unknown != nil {
		return nil
	}
	// It fails if none is ignored.
	out, _ := git.Dir(c.top).Run(ctx, strings.Join(paths, "\x00"), "check-ignore", "-z", "--stdin")
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 })
}
