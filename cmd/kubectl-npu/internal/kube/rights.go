package kube

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Right is something that a role can allow.
type Right struct {
	Verb string `json:"verb"`
	// Resource is written as for kubectl auth can-i: "nodes", "pods/log" or "daemonsets.apps".
	Resource string `json:"resource"`
	// Namespace is empty for a cluster-wide resource, and for all namespaces.
	Namespace string `json:"namespace,omitempty"`
}

func (r Right) String() string {
	if r.Namespace == "" {
		return r.Verb + " " + r.Resource
	}
	return r.Verb + " " + r.Resource + " in namespace " + r.Namespace
}

// May returns a right for each of the verbs, which are separated by spaces.
func May(verbs, resource, namespace string) []Right {
	var rights []Right
	for verb := range strings.FieldsSeq(verbs) {
		rights = append(rights, Right{verb, resource, namespace})
	}
	return rights
}

// MayOn is May for the resources and namespaces of some objects. It passes over a kind that the server lacks.
func (c *Client) MayOn(ctx context.Context, verbs string, objects ...kinds.ID) ([]Right, error) {
	var rights []Right
	for _, object := range objects {
		mapping, err := c.mapping(ctx, object.GroupKind())
		if meta.IsNoMatchError(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		rights = append(rights, May(verbs, mapping.Resource.GroupResource().String(), object.Namespace)...)
	}
	return rights, nil
}

// Lacks returns those of the rights that the user does not have, each once and in the order given.
func (c *Client) Lacks(ctx context.Context, rights []Right) ([]Right, error) {
	var distinct []Right
	for _, right := range rights {
		if !slices.Contains(distinct, right) {
			distinct = append(distinct, right)
		}
	}
	var mutex sync.Mutex
	allowed := map[Right]bool{}
	err := ForEach(ctx, distinct, Writers, func(right Right) error {
		review, err := c.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, right.review(), metav1.CreateOptions{})
		if err != nil {
			return fmt.Errorf("asking whether you may %s: %w", right, err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		allowed[right] = review.Status.Allowed
		return nil
	})
	return slices.DeleteFunc(distinct, func(right Right) bool { return allowed[right] }), err
}

func (r Right) review() *authorizationv1.SelfSubjectAccessReview {
	whole, subresource, _ := strings.Cut(r.Resource, "/")
	resource := schema.ParseGroupResource(whole)
	return &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: r.Verb, Group: resource.Group, Resource: resource.Resource, Subresource: subresource, Namespace: r.Namespace,
		},
	}}
}
