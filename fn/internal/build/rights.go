package build

import (
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"sync"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/bases"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
)

// rightsChange is an entry of a base's rights.yaml: how its ClusterRole differs where the
// main image is within both spans. Each rule replaces the one for the same resource.
type rightsChange struct {
	MindCluster release.Span        `json:"mindCluster"`
	Volcano     release.Span        `json:"volcano"`
	Rules       []rbacv1.PolicyRule `json:"rules"`
}

// rightsByBase caches the files, which each pool would otherwise parse again.
var rightsByBase sync.Map

// rightsOf panics on a file that does not load, as object.Load does.
func rightsOf(base string) []rightsChange {
	if changes, cached := rightsByBase.Load(base); cached {
		return changes.([]rightsChange)
	}
	var changes []rightsChange
	data, err := bases.Files.ReadFile(base + "/rights.yaml")
	if err == nil {
		err = yaml.UnmarshalStrict(data, &changes)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		panic(fmt.Errorf("the embedded %s/rights.yaml: %w", base, err))
	}
	rightsByBase.Store(base, changes)
	return changes
}

func applyRights(objects []object.Object, base string, versions Versions) {
	for _, change := range rightsOf(base) {
		if versions.within(change.MindCluster, change.Volcano) {
			transform.Rules(object.Find[*rbacv1.ClusterRole](objects), change.Rules)
		}
	}
}

// separateAccess gives a pool whose release needs other rights than the cluster-wide
// one a service account and a role of its own, and returns them.
func (c *component) separateAccess(clusterWide *component) []object.Object {
	role := object.Find[*rbacv1.ClusterRole](c.objects)
	if role == nil || reflect.DeepEqual(role.Rules, object.Find[*rbacv1.ClusterRole](clusterWide.objects).Rules) {
		return nil
	}
	account, binding := object.Find[*corev1.ServiceAccount](c.objects), object.Find[*rbacv1.ClusterRoleBinding](c.objects)
	sharedAccount := account.Name
	own := []object.Object{account, role, binding}
	for _, o := range own {
		o.SetName(pool.Suffix(o.GetName(), c.pool.Name))
		o.GetLabels()[node.LabelPool] = c.pool.Name
	}
	binding.RoleRef.Name = role.Name
	for i, subject := range binding.Subjects {
		if subject.Name == sharedAccount {
			binding.Subjects[i].Name = account.Name
		}
	}
	for _, built := range c.workloads {
		if pod := built.workload.Pod; pod.ServiceAccountName == sharedAccount {
			pod.ServiceAccountName = account.Name
		}
	}
	return own
}
