package status

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
)

// Waiting is a job, or a pod without one, that asks for NPUs and has not been given them all.
type Waiting struct {
	Namespace string `json:"namespace"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	// Since is when Object was created.
	Since time.Time `json:"since"`
	// Object is the job or one of its pods, as "kubectl npu why" takes it.
	Object string `json:"object"`
}

func (w Waiting) String() string { return w.Namespace + "/" + w.Name }

// Object is always a real object's name. That of an owner is any text that the pod's author likes.
func newWaiting(of owner, object metav1.Object, kind livejob.Type) Waiting {
	return Waiting{of.namespace, of.kind, of.name, object.GetCreationTimestamp().UTC(), kind.Word + "/" + object.GetName()}
}

// addUnplaced keeps the oldest of a job's pods that have no node.
func (o *observed) addUnplaced(pod *corev1.Pod, of owner) {
	oldest, seen := o.unplaced[of]
	isOldest := !seen || pod.CreationTimestamp.Time.Before(oldest.Since)
	if pod.DeletionTimestamp == nil && isOldest {
		o.unplaced[of] = newWaiting(of, pod, livejob.Pods)
	}
}

// readGangJobs lists the kinds of job that have no pods while they wait.
func (o *observed) readGangJobs(ctx context.Context, client *kube.Client) error {
	for _, kind := range []livejob.Type{livejob.VolcanoJobs, livejob.AscendJobs} {
		err := kind.Each(ctx, client, "", metav1.ListOptions{}, func(object *kube.Object) {
			job, err := livejob.Decode(object)
			_, pods := job.Pods()
			// A job that cannot be read must not fail the report, since any tenant can make one.
			if err == nil && job.Phase == livejob.Active && pods > 0 && job.DeletionTimestamp == nil {
				of := owner{job.Namespace, kind.Kind, job.Name}
				o.gangJobs[of] = newWaiting(of, object, kind)
			}
		})
		if apierrors.IsForbidden(err) {
			o.uncounted = append(o.uncounted, kind.String())
		} else if err != nil {
			return err
		}
	}
	return nil
}

// waiting lists the jobs that have a pod without a node, and the Volcano Jobs and AscendJobs that hold no card. The oldest come first.
func (o *observed) waiting() []Waiting {
	if o.podsForbidden {
		return nil
	}
	holdsCards := map[owner]bool{}
	for _, usages := range o.usages {
		for _, u := range usages {
			holdsCards[u.owner] = true
		}
	}
	all := maps.Clone(o.unplaced)
	for of, job := range o.gangJobs {
		if _, hasUnplaced := all[of]; hasUnplaced || !holdsCards[of] {
			all[of] = job
		}
	}
	return slices.SortedFunc(maps.Values(all), func(a, b Waiting) int {
		return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Object, b.Object))
	})
}

func (r *Report) waitingText(wide bool) string {
	var text strings.Builder
	ask := func(w Waiting) string { return fmt.Sprintf("kubectl npu why -n %s %s", w.Namespace, w.Object) }
	switch {
	case len(r.Waiting) == 0:
	case wide:
		rows := [][]string{{"WAITING", "KIND", "SINCE", "TO SEE WHY"}}
		for _, w := range r.Waiting {
			rows = append(rows, []string{w.String(), w.Kind, w.Since.Format(time.RFC3339), ask(w)})
		}
		text.WriteString(Table(rows))
	default:
		fmt.Fprintf(&text, "%s waiting: %s\nTo see why: %s\n",
			words.Count(len(r.Waiting), "NPU job"), words.Line(words.Some(words.Each(r.Waiting))), ask(r.Waiting[0]))
	}
	if len(r.Uncounted) > 0 {
		fmt.Fprintf(&text, "Jobs that wait without pods are not counted: you may not list %s.\n", strings.Join(r.Uncounted, " or "))
	}
	return text.String()
}
