package uninstall

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// The annotations of the PodTemplate, which hold JSON. An older release of this program saved neither.
const (
	mountsAnnotation = "npu.openfuyao.com/mounts"
	agentAnnotation  = "npu.openfuyao.com/agent"
)

var podTemplateKind = schema.GroupKind{Kind: "PodTemplate"}

// memory is what a run learns from the objects that it removes. A PodTemplate keeps it for the next run.
type memory struct {
	// cleaner is nil if nothing says which image to use.
	cleaner *cleaner
	// mounts are the paths that the stack's volumes may have made on the hosts.
	mounts mounts
	agent  agentSettings
	// templates are those that earlier runs have saved.
	templates []kinds.ID
}

// agentSettings are those that say what the agent could write on a Node.
type agentSettings struct {
	GateTaints []string `json:"gateTaints,omitempty"`
	// NoPresenceLabels is true under agent.nodeLabels: false.
	NoPresenceLabels bool `json:"noPresenceLabels,omitempty"`
}

func (s *agentSettings) add(config node.Config) {
	if !slices.Contains(s.GateTaints, config.GateTaint) {
		s.GateTaints = append(s.GateTaints, config.GateTaint)
	}
	s.NoPresenceLabels = !config.NodeLabels
}

// recall fills the memory from an earlier run, the policy and the cluster. Where they differ, the later one counts.
func (u *uninstaller) recall(ctx context.Context) error {
	u.mounts = mounts{}
	options := metav1.ListOptions{LabelSelector: cleanerLabel, FieldSelector: "metadata.name=" + cleanerName}
	templates, err := kube.All[*corev1.PodTemplate](ctx, u.client.CoreV1().PodTemplates("").List, options)
	if err != nil {
		return err
	}
	for _, template := range templates {
		ref := kinds.NewID(podTemplateKind, template.Namespace, template.Name)
		if !u.live.Proves(template.Namespace) {
			u.live.LookAlikes = append(u.live.LookAlikes, ref)
			continue
		}
		u.templates = append(u.templates, ref)
		if err := u.load(template); err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
	}
	if u.cleaner != nil {
		u.live.Territory = u.live.With(u.cleaner.namespace)
	}
	workloads := u.live.Workloads
	if u.Rendered != nil {
		rendered, err := stack.DecodeWorkloads(u.Rendered.Objects...)
		if err != nil {
			return err
		}
		workloads = slices.Concat(workloads, rendered)
		u.agent.add(u.Rendered.Agent)
	}
	if u.live.Config != nil {
		u.agent.add(*u.live.Config)
	}
	u.mounts.merge(mountsOf(workloads))
	for _, workload := range workloads {
		if found := cleanerFrom(workload.GetNamespace(), workload.Template.Spec); found != nil && u.live.Proves(found.namespace) {
			u.cleaner = found
			break
		}
	}
	return nil
}

func (m *memory) load(template *corev1.PodTemplate) error {
	m.cleaner = cmp.Or(cleanerFrom(cmp.Or(template.Template.Namespace, template.Namespace), template.Template.Spec), m.cleaner)
	var saved mounts
	err := errors.Join(decodeAnnotation(template, mountsAnnotation, &saved), decodeAnnotation(template, agentAnnotation, &m.agent))
	m.mounts.merge(saved)
	return err
}

func decodeAnnotation[T any](template *corev1.PodTemplate, key string, into *T) error {
	if text, found := template.Annotations[key]; found {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			return fmt.Errorf("annotation %s cannot be read; remove it: %w", key, err)
		}
	}
	return nil
}

func (m *memory) template(namespace string) (*corev1.PodTemplate, error) {
	mounts, mountsErr := json.Marshal(m.mounts)
	agent, agentErr := json.Marshal(m.agent)
	return &corev1.PodTemplate{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: cleanerName, Labels: map[string]string{cleanerLabel: "true"},
			Annotations: map[string]string{mountsAnnotation: string(mounts), agentAnnotation: string(agent)},
		},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Namespace: m.cleaner.namespace}, Spec: m.cleaner.spec()},
	}, errors.Join(mountsErr, agentErr)
}

// addRemember saves the memory in a namespace that the next run will trust.
func (u *uninstaller) addRemember() {
	if len(u.templates) > 0 && !u.live.Installed() && u.Rendered == nil {
		return
	}
	namespace := u.cleaner.namespace
	if !u.live.Outlasts(namespace) {
		namespace = metav1.NamespaceSystem
	}
	u.templates = append(u.templates, kinds.NewID(podTemplateKind, namespace, cleanerName))
	u.need("create update", "podtemplates", namespace)
	if u.renderedNamespace() != nil && !u.live.Outlasts(u.cleaner.namespace) {
		u.need("create", "namespaces", "")
	}
	text := fmt.Sprintf("Keep the clean-up pod in PodTemplate %s/%s, for a run that has to be repeated.", namespace, cleanerName)
	u.plan.Add(text, nil, func(ctx context.Context, _ *plan.Progress) error {
		// Nothing is removed until it is certain that the clean-up pods will be admitted.
		if err := u.tryCleaner(ctx); err != nil {
			return err
		}
		return u.remember(ctx, namespace)
	})
}

func (u *uninstaller) remember(ctx context.Context, namespace string) error {
	template, err := u.template(namespace)
	if err != nil {
		return err
	}
	templates := u.client.CoreV1().PodTemplates(namespace)
	// Another run may save or drop it at any moment.
	raced := func(err error) bool { return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) }
	return u.client.Await(ctx, u.Timeout, func(string) {}, func(ctx context.Context) (string, error) {
		return "", retry.OnError(kube.Conflicts(), raced, func() error {
			_, err := templates.Update(ctx, template, metav1.UpdateOptions{})
			if apierrors.IsNotFound(err) {
				_, err = templates.Create(ctx, template, metav1.CreateOptions{})
			}
			return err
		})
	})
}

// addForget removes what only a repeated run would need, once the Nodes show that none is needed.
func (u *uninstaller) addForget(mayRunPods bool) {
	if !mayRunPods && len(u.templates)+len(u.cleanerPods) == 0 {
		return
	}
	for _, template := range u.templates {
		u.need("delete", "podtemplates", template.Namespace)
	}
	u.needCleanerPodsDeleted()
	const text = "Remove the clean-up pods and their template, once every node is clean."
	u.plan.Add(text, nil, func(ctx context.Context, progress *plan.Progress) error {
		nodes, err := u.readNodes(ctx)
		if err != nil {
			return err
		}
		u.setPending(slices.Concat(nodes.hosts, nodes.down))
		if len(u.pending) > 0 {
			progress.Say(keptForNextRun)
			return nil
		}
		if err := u.deleteCleanerPods(ctx); err != nil {
			return err
		}
		return u.delete(ctx, u.templates)
	})
}
