package stack

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// listConfigs returns whatever looks like the agent's ConfigMap.
func listConfigs(ctx context.Context, client *kube.Client) ([]*corev1.ConfigMap, error) {
	options := metav1.ListOptions{FieldSelector: "metadata.name=" + node.ConfigMapName, LabelSelector: node.LabelComponent}
	return kube.All[*corev1.ConfigMap](ctx, client.CoreV1().ConfigMaps("").List, options)
}

// chooseConfig sets Config from the candidate that is the stack's own, if there is one.
func (s *Stack) chooseConfig(candidates []*corev1.ConfigMap) (err error) {
	var own []*corev1.ConfigMap
	for _, candidate := range candidates {
		if s.Owns(candidate) {
			own = append(own, candidate)
		} else {
			s.LookAlikes = append(s.LookAlikes, kinds.NewID(kinds.ConfigMap, candidate.Namespace, candidate.Name))
		}
	}
	if len(own) == 0 {
		return nil
	}
	// Until a change of spec.namespace is pruned there are two, and the newer one counts.
	newest := slices.MaxFunc(own, func(a, b *corev1.ConfigMap) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	if s.Config, err = decodeConfig(newest); err == nil && !s.Proves(newest.Namespace) {
		s.Config.Tests = node.Tests{} // They choose images.
	}
	return err
}

func decodeConfig(from *corev1.ConfigMap) (*node.Config, error) {
	var config node.Config
	if err := yaml.Unmarshal([]byte(from.Data[node.ConfigKey]), &config); err != nil {
		return nil, fmt.Errorf("reading ConfigMap %s/%s: %w", from.Namespace, from.Name, err)
	}
	if config.Kind != node.ConfigKind {
		return nil, fmt.Errorf("the key %s of ConfigMap %s/%s holds no %s; apply the rendered manifests again",
			node.ConfigKey, from.Namespace, from.Name, node.ConfigKind)
	}
	var settings node.Settings
	if err := cmp.Or(decodeKey(from, node.SettingsKey, &settings), decodeKey(from, node.TestsKey, &config.Tests)); err != nil {
		return nil, err
	}
	config.SetSettings(settings)
	return &config, nil
}

// decodeKey leaves value as it is if the key is absent.
func decodeKey[T any](from *corev1.ConfigMap, key string, value *T) error {
	if err := yaml.Unmarshal([]byte(from.Data[key]), value); err != nil {
		return fmt.Errorf("reading the key %s of ConfigMap %s/%s: %w", key, from.Namespace, from.Name, err)
	}
	return nil
}
