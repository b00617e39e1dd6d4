package revision

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/git"
)

// here is Git in the working directory.
const here git.Dir = ""

// revParse returns the one line that "git rev-parse" prints.
func revParse(ctx context.Context, args ...string) (string, error) {
	return here.Line(ctx, append([]string{"rev-parse"}, args...)...)
}

// commitOf resolves a revision, or says why this clone cannot.
func commitOf(ctx context.Context, ref string) (string, error) {
	// No revision starts with a dash, and Git would read one that does as an option.
	if !strings.HasPrefix(ref, "-") {
		if commit, err := revParse(ctx, "--verify", "--quiet", ref+"^{commit}"); err == nil && !strings.HasPrefix(commit, "^") {
			return commit, nil
		}
	}
	if shallow, _ := revParse(ctx, "--is-shallow-repository"); shallow == "true" {
		return "", fmt.Errorf("%q is not in this clone, which is shallow; fetch it, or clone in full: "+
			"fetch-depth: 0 in GitHub Actions, GIT_DEPTH: 0 in GitLab", ref)
	}
	if _, err := revParse(ctx, "--verify", "--quiet", "refs/remotes/origin/"+ref); err == nil {
		return "", fmt.Errorf("this clone has no revision %q; did you mean origin/%s?", ref, ref)
	}
	return "", fmt.Errorf("%q is no commit, branch or tag that Git knows here; check its spelling, or fetch it", ref)
}

// The modes of the entries that are no ordinary files.
const (
	modeDirectory = "040000"
	modeLink      = "120000"
	modeSubmodule = "160000"
)

// entry is a line of "git ls-tree".
type entry struct{ mode, object string }

// listTree returns every entry of a commit, by its path from the top of the repository.
func listTree(ctx context.Context, commit string) (map[string]entry, error) {
	out, err := here.Run(ctx, "", "ls-tree", "-r", "-t", "-z", "--full-tree", commit)
	entries := map[string]entry{".": {mode: modeDirectory}}
	for line := range strings.SplitSeq(string(out), "\x00") {
		head, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(head); len(fields) == 3 {
			entries[name] = entry{fields[0], fields[2]}
		}
	}
	return entries, err
}

// readObjects returns the content of each object, in order.
func readObjects(ctx context.Context, objects []string) ([][]byte, error) {
	if len(objects) == 0 {
		return nil, nil
	}
	out, err := here.Run(ctx, strings.Join(objects, "\n")+"\n", "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	contents := make([][]byte, len(objects))
	for i, object := range objects {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		size, err := strconv.Atoi(string(header))
		if err != nil || size >= len(rest) {
			return nil, fmt.Errorf("this clone lacks the object %s; clone without --filter", object)
		}
		contents[i], out = rest[:size], rest[size+1:]
	}
	return contents, nil
}
