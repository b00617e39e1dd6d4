package revision

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

// git runs Git in the working directory. Every command that is used only reads.
func git(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	// A partial clone would otherwise fetch what it lacks.
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1")
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		err = errors.New(strings.TrimSpace(stderr.String()))
	}
	if err != nil {
		return nil, fmt.Errorf("git %s: %w", args[0], err)
	}
	return out, nil
}

// revParse returns the one line that "git rev-parse" prints.
func revParse(ctx context.Context, args ...string) (string, error) {
	out, err := git(ctx, "", append([]string{"rev-parse"}, args...)...)
	return strings.TrimSuffix(string(out), "\n"), err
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
	out, err := git(ctx, "", "ls-tree", "-r", "-t", "-z", "--full-tree", commit)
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
	out, err := git(ctx, strings.Join(objects, "\n")+"\n", "cat-file", "--batch=%(objectsize)")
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
