package rendered

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/node"
)

// Action is what happens to a file.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Remove Action = "remove"
)

// Change is one file that differs from what it should be.
type Change struct {
	Path   string
	Action Action
	// Edited is true if the file is not as npu-render left it.
	Edited bool
	// Stray is true for a generated manifest that the lock file does not list.
	Stray bool

	data []byte
}

// Check returns what Write would change in dir. It writes nothing.
func Check(dir string, files []File) ([]Change, error) {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist; render it first", dir)
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	d := directory{root}
	if d.has(journalName) {
		return nil, fmt.Errorf("%s: %w", dir, errInterrupted)
	}
	changes, err := d.plan(files, false)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	return changes, nil
}

// contents returns every file of the directory but the lock file.
func contents(files []File) (map[string][]byte, error) {
	all := map[string][]byte{kustomizationName: nil}
	list := []byte("# Written by npu-render. Change the policy and render again, and do not edit these files.\n" +
		"apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nresources:")
	if len(files) == 0 {
		list = append(list, " []"...)
	}
	for _, file := range files {
		if _, taken := all[file.Path]; taken || !validPath(file.Path) {
			return nil, fmt.Errorf("cannot write an object to %q: the path is taken or not allowed", file.Path)
		}
		all[file.Path] = file.Data
		list = append(list, "\n- "+file.Path...)
	}
	all[kustomizationName] = append(list, '\n')
	return all, nil
}

// plan compares the directory with files. The lock file's change comes last.
func (d directory) plan(files []File, force bool) ([]Change, error) {
	wanted, err := contents(files)
	if err != nil {
		return nil, err
	}
	locked, err := d.ownFiles(force)
	if err != nil {
		return nil, err
	}
	next := lock{}
	for path, data := range wanted {
		next[path] = hash(data)
	}
	either := maps.Clone(next)
	maps.Copy(either, locked)
	strays := d.strays(locked)
	maps.Copy(either, strays)
	wanted[LockName] = next.encode()

	var changes []Change
	for _, path := range append(either.paths(), LockName) {
		have, err := d.hashOf(path)
		if err != nil {
			return nil, err
		}
		data, keep := wanted[path]
		edited := path != LockName && have != locked[path]
		_, stray := strays[path]
		switch {
		case keep && have == hash(data), !keep && have == "":
		case have == "":
			changes = append(changes, Change{Path: path, Action: Create, data: data})
		case edited && locked[path] == "" && !stray:
			return nil, fmt.Errorf("%s is in the way, and npu-render did not write it; move it away", path)
		case keep:
			changes = append(changes, Change{path, Update, edited, stray, data})
		default:
			changes = append(changes, Change{path, Remove, edited, stray, nil})
		}
	}
	return changes, nil
}

// strays finds the generated manifests that are where we write, and not in the lock
// file. A deployer that reads every file of the directory would go on applying them.
func (d directory) strays(locked lock) lock {
	found := lock{}
	paths, _ := fs.Glob(d.FS(), "*/*.yaml") // The pattern is valid.
	for _, file := range paths {
		ofAnotherRender := d.has(path.Join(path.Dir(file), LockName))
		if locked[file] != "" || !validPath(file) || ofAnotherRender {
			continue
		}
		var object metav1.PartialObjectMetadata
		data, err := d.read(file)
		if err == nil && yaml.Unmarshal(data, &object) == nil && object.Annotations[node.AnnotationGenerated] == "true" {
			found[file] = hash(data)
		}
	}
	return found
}

// ownFiles reads the lock file. Without one, the directory must be empty, apart
// from what Git needs to hold an empty directory.
func (d directory) ownFiles(force bool) (lock, error) {
	data, err := d.read(LockName)
	if err == nil {
		return parseLock(data, force)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries, err := fs.ReadDir(d.FS(), ".")
	for _, entry := range entries {
		if !slices.Contains([]string{".git", ".gitkeep", stagingName}, entry.Name()) {
			return nil, fmt.Errorf("it holds %s and no %s, so npu-render did not write it; choose a new or empty directory", entry.Name(), LockName)
		}
	}
	return lock{}, err
}
