package rendered

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// The directory can be a mount point or hold a user's files, so it cannot be
// swapped whole. New files are staged inside it, and then moved into place one by
// one while the old ones are moved aside. The journal exists for as long as that
// takes, and lets this run or the next put everything back.
const (
	stagingName = ".npu-render.tmp"
	journalName = stagingName + "/journal"
)

var errInterrupted = errors.New("an earlier render was cut short; render again to repair the directory")

// step is one entry of the journal.
type step struct {
	Path string `json:"path"`
	// Hash is that of the new content, and empty for a removal.
	Hash string `json:"hash"`
}

func staged(i int) string   { return fmt.Sprintf("%s/%d.new", stagingName, i) }
func setAside(i int) string { return fmt.Sprintf("%s/%d.old", stagingName, i) }

// Write makes dir hold files, and returns what it changed. It touches only files
// that differ, and only those that it wrote. It refuses to lose a hand edit unless
// force is set. After an error, or when ctx ends, dir is as it was; after a kill,
// the next Write first makes it so.
func Write(ctx context.Context, dir string, files []File, force bool) (changes []Change, err error) {
	undo, err := makeDirectory(dir)
	defer func() {
		if err != nil {
			undo()
			changes, err = nil, fmt.Errorf("%s: %w", dir, err)
		}
	}()
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	d := directory{root}
	release, err := d.claim()
	if err != nil {
		return nil, err
	}
	defer release()

	if err := d.repair(); err != nil {
		return nil, err
	}
	changes, err = d.plan(files, force)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	if err := refuseEdits(changes); err != nil && !force {
		return nil, err
	}
	if err := d.commit(ctx, changes); err != nil {
		return nil, errors.Join(err, d.rollBack(nil))
	}
	for _, change := range changes {
		d.removeEmptyParent(change.Path)
	}
	_ = d.RemoveAll(stagingName) // The output is complete, and the next run would try again.
	return changes, nil
}

// makeDirectory creates dir and its parents. undo removes those that it created.
func makeDirectory(dir string) (undo func(), err error) {
	var created []string
	for at := filepath.Clean(dir); at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(at); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		created = append(created, at)
	}
	return func() {
		for _, at := range created {
			_ = os.Remove(at) // It stays if something else has been put there.
		}
	}, os.MkdirAll(dir, 0o777)
}

func refuseEdits(changes []Change) error {
	var edited, strays []string
	for _, change := range changes {
		if change.Stray {
			strays = append(strays, change.Path)
		} else if change.Edited {
			edited = append(edited, change.Path)
		}
	}
	var refusals []error
	if edited != nil {
		refusals = append(refusals, fmt.Errorf("edited by hand: %s; move the edits into the policy's spec.patches, then render with --force",
			strings.Join(edited, ", ")))
	}
	if strays != nil {
		refusals = append(refusals, fmt.Errorf("generated, but not in %s, as after a merge: %s; render with --force to discard that",
			LockName, strings.Join(strays, ", ")))
	}
	return errors.Join(refusals...)
}

func (d directory) commit(ctx context.Context, changes []Change) error {
	if err := d.stage(changes); err != nil {
		return err
	}
	for i, change := range changes {
		if err := ctx.Err(); err != nil {
			return err
		}
		if change.Action != Create {
			if err := d.Rename(change.Path, setAside(i)); err != nil {
				return err
			}
		}
		if change.Action != Remove {
			if err := d.move(staged(i), change.Path); err != nil {
				return err
			}
		}
	}
	return d.Remove(journalName)
}

// stage does all the writing, so a full disk stops it before any file is replaced.
func (d directory) stage(changes []Change) error {
	if err := d.Mkdir(stagingName, 0o777); err != nil {
		return err
	}
	journal := make([]step, len(changes))
	for i, change := range changes {
		journal[i].Path = change.Path
		if change.Action == Remove {
			continue
		}
		journal[i].Hash = hash(change.data)
		if err := d.WriteFile(staged(i), change.data, 0o666); err != nil {
			return fmt.Errorf("write %s: %w", change.Path, err)
		}
	}
	data, err := json.Marshal(journal)
	if err != nil {
		return err
	}
	if err := d.WriteFile(journalName+".new", data, 0o666); err != nil {
		return err
	}
	return d.Rename(journalName+".new", journalName)
}

// repair finishes what a killed run left. Since then, Git may have put any revision
// into the directory, so the lock file that is there now says what belongs in it.
func (d directory) repair() error {
	data, err := d.read(LockName)
	if err != nil {
		return d.rollBack(nil) // The run was killed before it had a lock file in place. plan reports any other cause.
	}
	current, err := parseLock(data, true)
	if err != nil {
		return err
	}
	current[LockName] = hash(data)
	return d.rollBack(current)
}

// rollBack undoes an unfinished commit, if there is one. It can itself be cut short
// and run again. A file that has been edited since is kept. If current is not nil, so
// is a file that it vouches for, and only files that it lists are put back.
func (d directory) rollBack(current lock) error {
	var journal []step
	data, err := d.read(journalName)
	if err == nil {
		err = json.Unmarshal(data, &journal)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read %s: %w", journalName, err)
	}
	for i, step := range slices.Backward(journal) {
		if err := d.undo(i, step, current); err != nil {
			return fmt.Errorf("restore %s: %w", step.Path, err)
		}
	}
	if err := d.Remove(journalName); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return d.RemoveAll(stagingName)
}

func (d directory) undo(i int, s step, current lock) error {
	if s.Path != LockName && !validPath(s.Path) {
		return errors.New("npu-render writes no such path")
	}
	have, err := d.hashOf(s.Path)
	if err != nil {
		return err
	}
	movedIn := have != "" && have == s.Hash && !d.has(staged(i))
	if movedIn && have != current[s.Path] {
		if err := d.Remove(s.Path); err != nil {
			return err
		}
	}
	belongs := current == nil || current[s.Path] != ""
	if belongs && d.has(setAside(i)) && !d.has(s.Path) {
		return d.move(setAside(i), s.Path)
	}
	d.removeEmptyParent(s.Path)
	return nil
}

func (d directory) move(from, to string) error {
	if err := d.MkdirAll(path.Dir(to), 0o777); err != nil {
		return err
	}
	return d.Rename(from, to)
}

func (d directory) removeEmptyParent(file string) {
	if parent := path.Dir(file); parent != "." {
		_ = d.Remove(parent) // It fails unless the directory is empty.
	}
}
