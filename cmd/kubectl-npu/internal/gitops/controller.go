package gitops

import (
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// controller is an Application, a Kustomization or a HelmRelease.
type controller struct {
	ref kinds.ID
	fields
}

// fields are the parts of all three kinds that say what they would do.
type fields struct {
	Spec struct {
		Suspend    bool `json:"suspend"`
		SyncPolicy struct {
			Automated *struct {
				Enabled *bool `json:"enabled"`
			} `json:"automated"`
		} `json:"syncPolicy"`
	} `json:"spec"`
	Status struct {
		Inventory *struct {
			Entries []inventoryEntry `json:"entries"`
		} `json:"inventory"`
		Resources []argoResource `json:"resources"`
	} `json:"status"`
}

type inventoryEntry struct {
	ID string `json:"id"`
}

type argoResource struct {
	Group           string `json:"group"`
	Kind            string `json:"kind"`
	Namespace       string `json:"namespace"`
	Name            string `json:"name"`
	RequiresPruning bool   `json:"requiresPruning"`
}

// restores says whether the controller is active and still has the object in
// Git. An object that was spared from pruning keeps its marks, but not its
// place in the controller's list.
func (c *controller) restores(object kinds.ID) bool {
	if c.ref.GroupKind() == application {
		// Even without self-healing, the next commit would sync.
		automated := c.Spec.SyncPolicy.Automated
		if automated == nil {
			return false
		}
		if automated.Enabled != nil && !*automated.Enabled {
			return false
		}
		return len(c.Status.Resources) == 0 || slices.Contains(c.Status.Resources,
			argoResource{Group: object.Group, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name})
	}
	if c.Spec.Suspend {
		return false
	}
	id := strings.Join([]string{object.Namespace, strings.ReplaceAll(object.Name, ":", "__"), object.Group, object.Kind}, "_")
	return c.Status.Inventory == nil || slices.Contains(c.Status.Inventory.Entries, inventoryEntry{id})
}

// pause is the command that stops the controller.
func (c *controller) pause() string {
	patch := `{"spec":{"suspend":true}}`
	if c.ref.GroupKind() == application {
		patch = `{"spec":{"syncPolicy":{"automated":null}}}`
	}
	kind := strings.ToLower(c.ref.GroupKind().String())
	return fmt.Sprintf("kubectl -n %s patch %s %s --type=merge -p '%s'", c.ref.Namespace, kind, c.ref.Name, patch)
}
