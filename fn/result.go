package fn

import (
	"bytes"
	"io"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/components"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/workload"
)

// Result is what a policy renders to.
type Result struct {
	Findings policy.Findings
	// Objects are the generated objects, in the order in which they can be applied.
	Objects []Object
	// Items are those of the given items that we did not generate.
	Items []*yaml.RNode
	// Agent is the agent's configuration, which describes the pools.
	Agent node.Config
	// Images lists the images of every pod and of spec.tests, sorted.
	Images []Image
	// Drivers lists what each pool with a managed driver installs.
	Drivers []Driver
	// Stack is what jobs must fit. Its type is for our own programs, and may change.
	Stack workload.Stack

	// subjects gives the item that a finding's Object names.
	subjects map[string]*resourceRef
}

// Object is one generated object.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	// Component is empty for the CRDs and namespaces, which components share.
	Component node.Component
	// Pool is empty for an object that is not one pool's own.
	Pool string
	// YAML is the object as one document, without a separator.
	YAML []byte
}

type (
	// Image is an image in use: its Source, and the Rendered reference.
	Image = image.Use
	// Driver is the driver Version that a Pool installs, and where its packages come from.
	Driver = components.Driver
)

// WriteStream writes the items and then the objects as YAML documents, in one write.
func (r Result) WriteStream(w io.Writer) error {
	var out bytes.Buffer
	size := 0
	for _, o := range r.Objects {
		size += len(o.YAML) + len("---\n")
	}
	out.Grow(size)
	if err := (kio.ByteWriter{Writer: &out}).Write(r.Items); err != nil {
		return err
	}
	for _, o := range r.Objects {
		if out.Len() > 0 {
			out.WriteString("---\n")
		}
		out.Write(o.YAML)
	}
	_, err := out.WriteTo(w)
	return err
}
