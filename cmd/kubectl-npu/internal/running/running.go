// Package running reads a stack that openFuyao's operator or MindCluster's manifests or
// charts installed. It is the one reading behind both export and adopt.
package running

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// PolicyKind is the kind of the operator's policy.
var PolicyKind = schema.GroupKind{Group: "npu.openfuyao.com", Kind: "NPUClusterPolicy"}

// NoOperator is the Options.Operator of a cluster whose old policy has no operator any more.
const NoOperator = "none"

// Options hold what the user knows, and the cluster does not prove.
type Options struct {
	// Operator is "namespace/name" of the operator's Deployment, if it cannot be recognised.
	Operator string
	// TrustedNamespaces may hold any component.
	TrustedNamespaces []string
	// Rendered, if set, is the policy that will take the stack over.
	Rendered *stack.Rendered
}

// Stack is a cluster, with the workloads that we did not render sorted by what they are.
type Stack struct {
	*stack.Stack
	// Policy is the operator's, or nil.
	Policy *kube.Object
	// Operator and Discovery are the operator's own workloads, or nil.
	Operator, Discovery *stack.Workload
	// Earlier are the workloads of the catalogue's components, in namespaces that only the stack's owner should write to.
	Earlier []stack.Workload
	// Strays resemble a component, but lie in a namespace that may be anyone's.
	Strays []stack.Workload
	// Unknown came with the stack, and are no component of the catalogue.
	Unknown []stack.Workload

	// trusted may hold any component, and operators those that follow the operator's namespace.
	trusted, operators []string
}

// Read takes paged lists only.
func Read(ctx context.Context, client *kube.Client, options Options) (*Stack, error) {
	live, err := stack.ReadWith(ctx, client, options.Rendered)
	if err != nil {
		return nil, err
	}
	policy, err := Find(ctx, client, kinds.NewID(PolicyKind, "", "cluster"))
	if err != nil {
		return nil, err
	}
	workloads := slices.Clone(live.Foreign)
	err = kube.Each(ctx, client.AppsV1().Deployments("").List, metav1.ListOptions{}, func(d *appsv1.Deployment) {
		w := stack.Workloads(d)[0]
		// Tenants can have very many.
		mayMatter := w.Component() != "" || isOperator(w, options.Operator) || isStacksNamespace(d.Namespace) || OwnedBy(d, policy)
		if mayMatter && !live.Owns(d) {
			d.ManagedFields = nil
			workloads = append(workloads, w)
		}
	})
	if err != nil {
		return nil, err
	}
	s := Sort(live, policy, workloads, options)
	if named := options.Operator; s.Operator == nil && named != "" && named != NoOperator {
		return nil, &stack.NameError{Message: fmt.Sprintf("there is no Deployment %s", named)}
	}
	return s, nil
}

// Find reads one object, or nil. It lists by name, so that a role needs no other verb.
func Find(ctx context.Context, client *kube.Client, id kinds.ID) (*kube.Object, error) {
	objects, err := client.List(ctx, id.GroupKind(), kube.Named(id.Name))
	if i := slices.IndexFunc(objects, func(o *kube.Object) bool { return o.GetNamespace() == id.Namespace }); i >= 0 {
		return objects[i], err
	}
	return nil, err
}

// Sort files the workloads that we did not render. policy may be nil.
func Sort(live *stack.Stack, policy *kube.Object, workloads []stack.Workload, options Options) *Stack {
	s := &Stack{Stack: live, Policy: policy, trusted: append([]string{metav1.NamespaceSystem}, options.TrustedNamespaces...)}
	s.operators = slices.Concat(s.trusted, operatorNamespaces(policy, workloads, options))
	var others []stack.Workload
	for _, w := range workloads {
		withOperator := slices.Contains(s.operators, w.GetNamespace())
		_, known := catalog.Find(w.Component())
		switch {
		case withOperator && isOperator(w, options.Operator):
			s.Operator = &w
		case withOperator && w.Is(kinds.DaemonSet) && isNamed(w, "npu-feature-discovery"):
			s.Discovery = &w
		case !known:
			others = append(others, w)
		case s.MayHold(w.GetNamespace(), w.Component()):
			s.Earlier = append(s.Earlier, w)
		default:
			s.Strays = append(s.Strays, w)
		}
	}
	s.Unknown = slices.DeleteFunc(others, func(w stack.Workload) bool { return !s.cameWithStack(w) })
	return s
}

// MayHold says whether what resembles a component in a namespace counts as that component.
func (s *Stack) MayHold(namespace string, name catalog.Name) bool {
	component, _ := catalog.Find(name)
	if component.Namespace == "" {
		return slices.Contains(s.operators, namespace)
	}
	return namespace == component.Namespace || slices.Contains(s.trusted, namespace)
}

// operatorNamespaces lists where the operator and its installers may be, on the word of the user or of the cluster-scoped policy.
func operatorNamespaces(policy *kube.Object, workloads []stack.Workload, options Options) []string {
	var namespaces []string
	if namespace, _, named := strings.Cut(options.Operator, "/"); named {
		namespaces = append(namespaces, namespace)
	}
	if options.Rendered != nil {
		namespaces = append(namespaces, options.Rendered.Agent.Namespace)
	}
	if policy == nil {
		return namespaces
	}
	if stated, _, _ := unstructured.NestedString(policy.Object, "status", "namespace"); stated != "" {
		return append(namespaces, stated)
	}
	if release, installed := HelmReleaseOf(policy); installed {
		return append(namespaces, release.Namespace)
	}
	// Anyone can name an owner, but only a reader of the policy or of its objects knows its UID.
	for _, w := range workloads {
		if catalog.RoleOf(w.Component()) == catalog.Installer && OwnedBy(w, policy) {
			namespaces = append(namespaces, w.GetNamespace())
		}
	}
	return namespaces
}

// OwnedBy says whether the policy, which may be nil, is among an object's owners.
func OwnedBy(object metav1.Object, policy *kube.Object) bool {
	return policy != nil && slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.UID == policy.GetUID()
	})
}

func isStacksNamespace(namespace string) bool {
	return slices.ContainsFunc(catalog.All(), func(c catalog.Component) bool { return c.Namespace == namespace })
}

func (s *Stack) cameWithStack(w stack.Workload) bool {
	if OwnedBy(w, s.Policy) {
		return true
	}
	if w.GetNamespace() != metav1.NamespaceSystem {
		return isStacksNamespace(w.GetNamespace())
	}
	release, installed := HelmReleaseOf(w)
	return installed && slices.ContainsFunc(s.Earlier, release.Holds)
}

func isOperator(workload stack.Workload, named string) bool {
	if !workload.Is(kinds.Deployment) {
		return false
	}
	if named != "" {
		return named == workload.GetNamespace()+"/"+workload.GetName()
	}
	return isNamed(workload, "npu-operator")
}

// isNamed allows for the release name that Helm puts in front.
func isNamed(workload stack.Workload, name string) bool {
	return strings.HasSuffix(workload.GetName(), name) || workload.RunsImage(name)
}

// ServesSoC says whether a workload is for the Atlas 200I SoC. That needs images of its own, so nothing rendered stands in for it.
func ServesSoC(w stack.Workload) bool { return strings.HasSuffix(w.GetName(), "-1usoc") }

// Adopting says whether an adoption has begun to change an object or a node, and not finished.
func Adopting(object metav1.Object) bool {
	_, marked := object.GetAnnotations()[stack.Adopting]
	return marked
}

// Origin says in words who installed the earlier workloads.
func (s *Stack) Origin() string {
	if s.Policy != nil || s.Operator != nil {
		return "openFuyao's operator"
	}
	return "MindCluster's manifests or chart"
}
