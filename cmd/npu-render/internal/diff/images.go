package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	kustomizeutil "sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// ImageChange is an image that a workload newly runs or mounts.
type ImageChange struct {
	kinds.ID
	Component node.Component `json:"component,omitempty"`
	Pool      string         `json:"pool,omitempty"`
	// Container names the container, or the image volume.
	Container string `json:"container"`
	// Old is empty for a new container.
	Old string `json:"old,omitempty"`
	New string `json:"new"`
}

type namedImage struct{ name, reference string }

func (o *object) images() []namedImage {
	if o == nil || o.workload == nil {
		return nil
	}
	var images []namedImage
	pod := &o.workload.Template.Spec
	for _, container := range kinds.Containers(pod) {
		images = append(images, namedImage{container.Name, container.Image})
	}
	for _, volume := range pod.Volumes {
		if volume.Image != nil {
			images = append(images, namedImage{"volume " + volume.Name, volume.Image.Reference})
		}
	}
	return images
}

// changedImages compares a new pool's workload with that of the pool which its nodes come from.
func changedImages(before side, is *object, pools []PoolChange) []ImageChange {
	if is == nil || is.workload == nil {
		return nil
	}
	had := before[is.ref].images()
	if i := slices.IndexFunc(pools, func(p PoolChange) bool { return p.Name == is.pool() }); before[is.ref] == nil && i >= 0 {
		for _, ref := range slices.SortedFunc(maps.Keys(before), compareRefs) {
			if o := before[ref]; o.component() == is.component() && o.pool() == pools[i].From {
				had = append(had, o.images()...)
			}
		}
	}
	var changes []ImageChange
	for _, image := range is.images() {
		if slices.Contains(had, image) {
			continue
		}
		change := ImageChange{ID: is.ref, Component: is.component(), Pool: is.pool(), Container: image.name, New: image.reference}
		if i := slices.IndexFunc(had, func(old namedImage) bool { return old.name == image.name }); i >= 0 {
			change.Old = had[i].reference
		} else if slices.ContainsFunc(had, func(old namedImage) bool { return old.reference == image.reference }) {
			continue // A new container, in an image that the nodes have.
		}
		changes = append(changes, change)
	}
	return changes
}

// images gives one item to each change, whichever components and pools share it.
func (r *Report) images(q quoter, room int) []item {
	var components, pools groups[string]
	for _, c := range r.Images {
		change := c.describe(q)
		components.add(change, Workload{ID: c.ID, Component: c.Component}.label())
		if c.Pool != "" {
			pools.add(change, c.Pool)
		}
	}
	var items []item
	for _, change := range components.keys {
		users := q.list(components.values[change], uncut)
		// With a Deployment among the users, the pools would seem to be all of them.
		if len(pools.values[change]) > 0 && len(components.values[change]) == 1 {
			users += " in " + q.pools(pools.values[change], room)
		}
		items = append(items, item{text: users + ": " + change})
	}
	return items
}

// describe names a repository once if only the version changes.
func (c ImageChange) describe(q quoter) string {
	oldName, _, _ := kustomizeutil.SplitImageName(c.Old)
	newName, _, _ := kustomizeutil.SplitImageName(c.New)
	version := func(reference string) string {
		return q(cmp.Or(strings.TrimPrefix(strings.TrimPrefix(reference, newName), ":"), "latest"))
	}
	switch {
	case c.Old == "":
		return q(c.New) + " is new"
	case oldName == newName:
		return version(c.Old) + " to " + version(c.New) + " of " + q(newName)
	}
	return q(c.Old) + " to " + q(c.New)
}
