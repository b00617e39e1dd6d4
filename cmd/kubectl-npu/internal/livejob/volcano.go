package livejob

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
)

// Group is a PodGroup: the pods that Volcano starts together.
type Group struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		MinMember int    `json:"minMember"`
		Queue     string `json:"queue"`
		// MinResources is what the scheduler takes the job to need.
		MinResources corev1.ResourceList `json:"minResources"`
	} `json:"spec"`
	Status struct {
		// Phase is empty until the scheduler has seen the group.
		Phase      string           `json:"phase"`
		Conditions []GroupCondition `json:"conditions"`
	} `json:"status"`
}

// GroupCondition is what the scheduler has said of a group in one of its cycles.
type GroupCondition struct {
	Type    string `json:"type"`
	Status  string `json:"status"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Cycle is the same in all the conditions that one cycle wrote.
	Cycle string      `json:"transitionID"`
	Time  metav1.Time `json:"lastTransitionTime"`
}

// Admitted reports whether the scheduler has let the group into its queue. Until then a job's controller makes no pods.
func (g *Group) Admitted() bool { return g.Status.Phase != "" && g.Status.Phase != "Pending" }

// Queue is one of Volcano's queues.
type Queue struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Capability corev1.ResourceList `json:"capability"`
	} `json:"spec"`
	Status struct {
		State     string              `json:"state"`
		Allocated corev1.ResourceList `json:"allocated"`
	} `json:"status"`
}

// QueueResource is the queues' resource.
var QueueResource = resource(schedulingAPIVersion, "queues")

// Queues lists the queues. Where Volcano's CRDs are not installed, it fails with NotFound.
func Queues(ctx context.Context, client *kube.Client) ([]*Queue, error) {
	objects, err := kube.All[*kube.Object](ctx, client.Dynamic.Resource(QueueResource).List, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	queues := make([]*Queue, len(objects))
	for i, object := range objects {
		if queues[i], err = kube.As[Queue](object); err != nil {
			return nil, err
		}
	}
	return queues, nil
}
