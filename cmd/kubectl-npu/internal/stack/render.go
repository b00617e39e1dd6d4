package stack

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn"
)

// DecodeRendered reads an object that the renderer has written.
func DecodeRendered(object fn.Object) (*kube.Object, error) {
	decoded := &kube.Object{}
	if err := yaml.Unmarshal(object.YAML, decoded); err != nil {
		return nil, fmt.Errorf("reading the rendered %s %s: %w", object.Kind, object.Name, err)
	}
	return decoded, nil
}
