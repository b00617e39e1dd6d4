package export

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/encode"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// operation is one step of a JSON patch.
type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

func add[T any](path string, value T) operation {
	text, _ := json.Marshal(value) // Kubernetes' types and decoded JSON cannot fail.
	return operation{"add", path, text}
}

func remove(path string) operation { return operation{Op: "remove", Path: path} }

// below returns the JSON pointer of a key.
func below(path, key string) string {
	return path + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(key)
}

// objectPatch changes one rendered object. With no operations it deletes the object.
type objectPatch struct {
	target     kinds.ID
	operations []operation
}

func (d *draft) patch(target kinds.ID, operations ...operation) {
	i := slices.IndexFunc(d.patches, func(p objectPatch) bool { return p.target == target })
	if i < 0 {
		i, d.patches = len(d.patches), append(d.patches, objectPatch{target: target})
	}
	d.patches[i].operations = append(d.patches[i].operations, operations...)
}

func (p objectPatch) asPolicy() policy.Patch {
	target := &policy.PatchTarget{Kind: p.target.Kind, Name: regexp.QuoteMeta(p.target.Name), Namespace: p.target.Namespace}
	if len(p.operations) == 0 {
		return policy.Patch{Target: target, Patch: "$patch: delete\n"}
	}
	lines := make([]string, len(p.operations))
	for i, step := range p.operations {
		// The patch is read as YAML, which refuses some characters that JSON allows.
		text, _ := encode.JSON(step) // Its value is JSON already.
		var line bytes.Buffer
		_ = json.Compact(&line, text)
		lines[i] = line.String()
	}
	return policy.Patch{Target: target, Patch: "[" + strings.Join(lines, ",\n ") + "]\n"}
}

const podPath = "/spec/template/spec"

// patchLostSettings writes as patches the settings of an earlier stack that a policy has no field for.
func (e *exporter) patchLostSettings() {
	var edits []edit
	for _, d := range settings.With(settings.Lost, e.now.differences) {
		if operations := operationsFor(d); len(operations) > 0 {
			edits = append(edits, edit{subjectOf(d), func(at *draft) { at.patchOnce(d.To, operations) }})
		}
	}
	e.keep(edits...)
}

// patchOnce leaves out the operations that the object's patch has already, as when two containers share a volume.
func (d *draft) patchOnce(target kinds.ID, operations []operation) {
	for _, step := range operations {
		has := slices.ContainsFunc(d.patches, func(p objectPatch) bool {
			return p.target == target && slices.ContainsFunc(p.operations, func(other operation) bool { return reflect.DeepEqual(step, other) })
		})
		if !has {
			d.patch(target, step)
		}
	}
}

func operationsFor(d settings.Difference) []operation {
	switch d.Kind {
	case settings.ConfigKey:
		return []operation{add(below("/data", d.Name), d.Value)}
	case settings.Replicas:
		return []operation{add("/spec/replicas", json.RawMessage(d.Value))}
	case settings.PodField:
		return []operation{add(below(podPath, d.Name), json.RawMessage(d.Value))}
	case settings.ContainerField:
		main := slices.IndexFunc(d.Rendered.Pod.Containers, func(c corev1.Container) bool { return c.Name == d.Rendered.Main.Name })
		return []operation{add(below(podPath+"/containers/"+strconv.Itoa(main), d.Name), json.RawMessage(d.Value))}
	case settings.Sidecar:
		return addContainer(d, "containers", len(d.Rendered.Pod.Containers))
	case settings.InitContainer:
		return addContainer(d, "initContainers", len(d.Rendered.Pod.InitContainers))
	}
	return nil
}

// addContainer adds a live container and its volumes to a list of the rendered pod that has count entries.
func addContainer(d settings.Difference, list string, count int) []operation {
	added := d.Live.Container(d.Name).DeepCopy()
	var operations []operation
	if count == 0 {
		operations = append(operations, add(below(podPath, list), []corev1.Container{}))
	}
	for i, mount := range added.VolumeMounts {
		volume := *d.Live.Volume(mount.Name)
		volume.Name = freeVolumeName(d.Rendered, volume)
		added.VolumeMounts[i].Name = volume.Name
		if d.Rendered.Volume(volume.Name) == nil {
			operations = append(operations, add(podPath+"/volumes/-", volume))
		}
	}
	return append(operations, add(below(podPath, list)+"/-", added))
}
