// Package revision reads policies as they were at a Git revision. It copies the files
// that they need to a temporary directory, and writes nothing to the repository.
package revision

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/kustomization"
)

// Revision is a commit of the repository that holds the working directory.
type Revision struct {
	// Ref is the name that it was asked for by.
	Ref    string
	Commit string

	// top and workingDir are real paths.
	top, workingDir string
	entries         map[string]entry
	// names holds the keys of entries, sorted.
	names []string
	// copies is the temporary directory, and copied the entries that it holds.
	copies *os.Root
	copied map[string]bool
}

// Open finds a revision. The caller must Close it.
func Open(ctx context.Context, ref string) (*Revision, error) {
	top, err := revParse(ctx, "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("comparing with a revision needs Git, and a checkout as the working directory: %w", err)
	}
	prefix, err := revParse(ctx, "--show-prefix")
	if err != nil {
		return nil, err
	}
	r := &Revision{Ref: ref, top: filepath.Clean(top), workingDir: filepath.Join(top, prefix), copied: map[string]bool{}}
	if r.Commit, err = commitOf(ctx, ref); err != nil {
		return nil, err
	}
	if r.entries, err = listTree(ctx, r.Commit); err != nil {
		return nil, err
	}
	r.names = slices.Sorted(maps.Keys(r.entries))
	dir, err := os.MkdirTemp("", "npu-render-")
	if err != nil {
		return nil, err
	}
	// kustomize names files by their real paths, which Rename must recognise.
	if dir, err = filepath.EvalSymlinks(dir); err == nil {
		r.copies, err = os.OpenRoot(dir)
	}
	return r, err
}

// Close removes the copies.
func (r *Revision) Close() error {
	return errors.Join(r.copies.Close(), os.RemoveAll(r.copies.Name()))
}

// Rename rewrites the copies' paths in a message the way Git names them: REF:PATH.
func (r *Revision) Rename(message string) string {
	return strings.ReplaceAll(message, r.copies.Name()+string(filepath.Separator), r.Ref+":")
}

// nameOf turns a path of the command line into one from the top of the repository.
func (r *Revision) nameOf(arg string) string {
	if !filepath.IsAbs(arg) {
		arg = filepath.Join(r.workingDir, arg)
	} else if cwd, err := os.Getwd(); err == nil && strings.HasPrefix(arg, cwd+string(filepath.Separator)) {
		arg = r.workingDir + strings.TrimPrefix(arg, cwd) // The shell's name for the directory may hold a link.
	}
	name, err := filepath.Rel(r.top, arg)
	if err != nil {
		return ".." // It is on another drive.
	}
	return filepath.ToSlash(name)
}

// Glob lists the revision's paths that match a pattern, written as the pattern is.
func (r *Revision) Glob(pattern string, onlyDirectories bool) []string {
	var found []string
	// The steps before the first wildcard are kept, such as "../" or a whole absolute path.
	fixed := pattern
	for strings.ContainsAny(fixed, "*?[") {
		fixed = filepath.Dir(fixed)
	}
	// Only the rest is matched: the working directory's own name is no pattern, whatever it holds.
	wild, _ := filepath.Rel(fixed, pattern) // The one leads to the other.
	from := r.nameOf(fixed)
	for _, name := range r.names {
		mode := r.entries[name].mode
		unwantedFile := onlyDirectories && mode != modeDirectory && mode != modeLink
		rest, err := filepath.Rel(from, name)
		if err != nil || rest == "." || !filepath.IsLocal(rest) || unwantedFile {
			continue
		}
		if matched, _ := path.Match(filepath.ToSlash(wild), filepath.ToSlash(rest)); matched {
			found = append(found, filepath.Join(fixed, rest))
		}
	}
	return found
}

// Copy copies the file or directory at arg, with the bases that it builds on, and
// returns the copy's path. If the revision lacks arg, the error is fs.ErrNotExist.
func (r *Revision) Copy(ctx context.Context, arg string) (string, error) {
	name, err := r.copy(ctx, r.nameOf(arg), map[string]bool{})
	return filepath.Join(r.copies.Name(), name), err
}

// copy returns the name with its links resolved. seen ends a cycle of bases.
func (r *Revision) copy(ctx context.Context, name string, seen map[string]bool) (string, error) {
	name, err := r.resolve(ctx, name)
	if err != nil || seen[name] {
		return name, err
	}
	seen[name] = true
	names := r.atOrBelow(name)
	if err := r.write(ctx, names); err != nil {
		return "", err
	}
	for _, link := range names {
		if r.entries[link].mode == modeLink {
			_, _ = r.copy(ctx, link, seen) // One that leads nowhere matters only if it is read, and fails then.
		}
	}
	for _, base := range kustomization.Bases(filepath.Join(r.copies.Name(), name)) {
		if filepath.IsAbs(base) {
			return "", fmt.Errorf("%s lists the absolute path %s, which no revision holds", name, base)
		}
		// The build reports a base that is missing or remote.
		if _, err := r.copy(ctx, path.Join(name, base), seen); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return name, nil
}

func (r *Revision) atOrBelow(name string) []string {
	if name == "." {
		return r.names
	}
	// "0" is the character after the slash.
	first, _ := slices.BinarySearch(r.names, name+"/")
	end, _ := slices.BinarySearch(r.names, name+"0")
	return append([]string{name}, r.names[first:end]...)
}

// resolve follows the links in a name as the revision has them, and copies those links.
func (r *Revision) resolve(ctx context.Context, name string) (string, error) {
	const mostLinks = 40
	resolved, steps := ".", strings.Split(name, "/")
	for links := 0; len(steps) > 0; {
		next := path.Join(resolved, steps[0])
		steps = steps[1:]
		entry, exists := r.entries[next]
		switch {
		case !fs.ValidPath(next):
			return "", fmt.Errorf("%s leads outside the repository", name)
		case !exists:
			return "", fmt.Errorf("%s: %w", name, fs.ErrNotExist)
		case entry.mode == modeSubmodule:
			return "", fmt.Errorf("%s is a submodule, whose files are not in this repository's history", next)
		case entry.mode != modeLink:
			resolved = next
			continue
		}
		if err := r.write(ctx, []string{next}); err != nil {
			return "", err
		}
		target, err := r.copies.Readlink(next)
		if links++; err != nil || links > mostLinks {
			return "", fmt.Errorf("the link %s leads outside the repository, or in a circle", next)
		}
		steps = append(strings.Split(filepath.ToSlash(target), "/"), steps...)
	}
	return resolved, nil
}

// write copies entries, as they are stored: no filter or hook of the repository runs.
func (r *Revision) write(ctx context.Context, names []string) error {
	var files, objects []string
	for _, name := range names {
		entry := r.entries[name]
		if entry.mode != modeDirectory && entry.mode != modeSubmodule && !r.copied[name] {
			files, objects = append(files, name), append(objects, entry.object)
		}
	}
	contents, err := readObjects(ctx, objects)
	if err != nil {
		return err
	}
	for i, name := range files {
		if err := r.writeFile(name, contents[i]); err != nil {
			return err
		}
		r.copied[name] = true
	}
	return nil
}

func (r *Revision) writeFile(name string, content []byte) error {
	if err := r.copies.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	if r.entries[name].mode != modeLink {
		return r.copies.WriteFile(name, content, 0o600)
	}
	// A link that leaves the repository would pass today's file off as the revision's.
	if target := string(content); filepath.IsAbs(target) || !fs.ValidPath(path.Join(path.Dir(name), target)) {
		return nil
	}
	return r.copies.Symlink(string(content), name)
}
