package initrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/rendered"
)

// Write creates the layout around a policy and its manifests, and returns what it wrote and what to do next.
// It changes nothing that exists. After an error, or when ctx ends, all that it created is gone again.
func (l *Layout) Write(ctx context.Context, policy Policy) (Report, error) {
	files := l.files(policy)
	if err := l.refuseTaken(files); err != nil {
		return Report{}, err
	}
	var made creations
	if err := l.create(ctx, &made, files, policy.Manifests); err != nil {
		if undone := made.undo(); undone != nil {
			return Report{}, errors.Join(err, undone)
		}
		return Report{}, fmt.Errorf("nothing was written: %w", err)
	}
	return l.report(ctx, files, policy), nil
}

// refuseTaken names all that is in the way.
func (l *Layout) refuseTaken(files []file) error {
	var needed []string
	switch {
	case len(l.Clusters) == 0:
		// Where one of these is in a folder, it is read in place of the policy.
		for _, name := range append(konfig.RecognizedKustomizationFileNames(), policyfile.Name) {
			needed = append(needed, l.in(name))
		}
		needed = append(needed, l.in(rendered.Folder))
	case l.grows:
		for _, cluster := range l.Clusters {
			needed = append(needed, l.in(folderOf(cluster)))
		}
	default:
		// The CI job takes every folder in clusters/ for one of ours.
		needed = []string{l.in(policyfile.BaseFolder), l.in(policyfile.ClustersFolder)}
	}
	for _, f := range files {
		isInNeeded := slices.ContainsFunc(needed, func(dir string) bool { return strings.HasPrefix(f.path, dir+string(filepath.Separator)) })
		if !isInNeeded {
			needed = append(needed, f.path)
		}
	}
	taken := slices.DeleteFunc(needed, func(path string) bool { return !exists(path) })
	if len(taken) == 0 {
		return nil
	}
	return fmt.Errorf("nothing was written, because init overwrites nothing; these are in the way:\n  %s\n"+
		"Move them, or choose another directory. To keep a policy that you have, give --policy; to keep a CI job, --ci none",
		strings.Join(taken, "\n  "))
}

func (l *Layout) create(ctx context.Context, made *creations, files []file, manifests []rendered.File) error {
	for _, f := range files {
		if err := made.file(f); err != nil {
			return err
		}
	}
	if becomesBase := l.PolicyFile != "" && len(l.Clusters) > 0 && !l.grows; becomesBase {
		if err := l.checkBase(manifests); err != nil {
			return err
		}
	}
	for _, cluster := range l.clusters() {
		dir := l.in(folderOf(cluster), rendered.Folder)
		if err := os.Mkdir(dir, 0o777); err != nil {
			return err
		}
		*made = append(*made, func() error { return os.RemoveAll(dir) })
		if _, err := rendered.Write(ctx, dir, manifests, false); err != nil {
			return err
		}
	}
	return nil
}

// creations holds, for each thing that has been created, how to remove it.
type creations []func() error

func (c *creations) directory(dir string) error {
	if exists(dir) || dir == filepath.Dir(dir) {
		return nil
	}
	if err := c.directory(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil {
		return err
	}
	*c = append(*c, func() error { return os.Remove(dir) })
	return nil
}

func (c *creations) file(f file) error {
	if err := c.directory(filepath.Dir(f.path)); err != nil {
		return err
	}
	out, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	*c = append(*c, func() error { return os.Remove(f.path) })
	_, err = out.WriteString(f.text)
	return errors.Join(err, out.Close())
}

func (c *creations) undo() (err error) {
	for _, remove := range slices.Backward(*c) {
		err = errors.Join(err, remove())
	}
	return err
}
