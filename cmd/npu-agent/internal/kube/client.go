// Package kube is the agent's whole use of the API server. It knows only core/v1
// and a part of ResourceSlices: the typed clientset would add a third to the agent's memory.
package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// FieldManager is the agent's name in an object's managed fields.
const FieldManager = "npu-agent"

// requestTimeout bounds every request but a watch.
const requestTimeout = 15 * time.Second

// Client talks to one API server.
type Client struct {
	rest     *rest.RESTClient
	slices   *rest.RESTClient
	params   runtime.ParameterCodec
	observer func(operation string, failure error)
}

// New makes a client. It tells observer of each request, with its error if it failed.
// Losing a race to another writer is no failure.
func New(config *rest.Config, observer func(operation string, failure error)) (*Client, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion,
		&corev1.Node{}, &corev1.NodeList{}, &corev1.Pod{}, &corev1.PodList{},
		&corev1.ConfigMap{}, &corev1.ConfigMapList{}, &corev1.Event{})
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)

	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/api", &corev1.SchemeGroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	// The limit is reached only when another writer keeps undoing the agent's work.
	config.QPS, config.Burst = 10, 30
	client, coreErr := rest.RESTClientFor(config)
	slices, slicesErr := newSliceClient(config)
	if err := cmp.Or(coreErr, slicesErr); err != nil {
		return nil, fmt.Errorf("making the API client: %w", err)
	}
	return &Client{client, slices, runtime.NewParameterCodec(scheme), observer}, nil
}

// Outdated reports whether a write failed because the object has changed or gone
// since it was read.
func Outdated(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

func (c *Client) observe(ctx context.Context, operation string, err error) error {
	failure := err
	if Outdated(err) || ctx.Err() != nil {
		failure = nil
	}
	c.observer(operation, failure)
	return err
}

// Patch is a strategic merge patch. The server refuses it unless the object
// still has the resource version that it was computed from.
type Patch struct {
	Metadata PatchMetadata `json:"metadata"`
	Spec     *PatchSpec    `json:"spec,omitempty"`
	Status   *PatchStatus  `json:"status,omitempty"`
}

// PatchMetadata sets labels and annotations; nil removes one.
type PatchMetadata struct {
	ResourceVersion string             `json:"resourceVersion"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

// PatchSpec replaces a Node's taints: the list has no merge key.
type PatchSpec struct {
	Taints []corev1.Taint `json:"taints"`
}

// PatchStatus merges conditions by type.
type PatchStatus struct {
	Conditions []corev1.NodeCondition `json:"conditions"`
}

func (c *Client) patch(
	ctx context.Context, operation string, request *rest.Request, base metav1.Object, patch Patch, into runtime.Object,
) error {
	patch.Metadata.ResourceVersion = base.GetResourceVersion()
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	request = request.Name(base.GetName()).Param("fieldManager", FieldManager).Body(body).Timeout(requestTimeout)
	return c.observe(ctx, operation, request.Do(ctx).Into(into))
}

// PatchNode patches a Node, or its status if the patch has one, and returns the result.
func (c *Client) PatchNode(ctx context.Context, base *corev1.Node, patch Patch) (*corev1.Node, error) {
	operation, request := "patch nodes", c.rest.Patch(types.StrategicMergePatchType).Resource("nodes")
	if patch.Status != nil {
		operation, request = "patch nodes/status", request.SubResource("status")
	}
	result := &corev1.Node{}
	return result, c.patch(ctx, operation, request, base, patch, result)
}

// PatchPod patches a pod and returns the result.
func (c *Client) PatchPod(ctx context.Context, base *corev1.Pod, patch Patch) (*corev1.Pod, error) {
	result := &corev1.Pod{}
	request := c.rest.Patch(types.StrategicMergePatchType).Namespace(base.Namespace).Resource("pods")
	return result, c.patch(ctx, "patch pods", request, base, patch, result)
}

// CreateEvent records an event, unless an earlier try already did.
func (c *Client) CreateEvent(ctx context.Context, event *corev1.Event) error {
	err := c.rest.Post().Namespace(event.Namespace).Resource("events").Body(event).Timeout(requestTimeout).Do(ctx).Error()
	if apierrors.IsAlreadyExists(err) {
		err = nil
	}
	return c.observe(ctx, "create events", err)
}
