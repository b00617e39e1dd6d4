package interleave

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
)

func (c *Cluster) serve(r Request) (any, error) {
	if c.Answer != nil {
		if answer, err := c.Answer(r); answer != nil || err != nil {
			return answer, err
		}
	}
	if answer := c.describe(r); answer != nil {
		return answer, nil
	}
	resource := schema.GroupResource{Resource: r.Resource}
	i := slices.IndexFunc(c.stores, func(s *store) bool { return s.resource == r.Resource && s.isIn(r.groupVersion) })
	if i < 0 {
		return nil, apierrors.NewNotFound(resource, r.Name)
	}
	s := c.stores[i]
	old := s.objects[key(r.Namespace, r.Name)]
	switch {
	case r.Subresource != "" && r.Subresource != "status":
		return nil, fmt.Errorf("the test must answer for the subresource %s", r.Subresource)
	case r.Verb == "list":
		return s.list(r)
	case r.Verb == "create":
		return c.create(s, r)
	case old == nil:
		return nil, apierrors.NewNotFound(resource, r.Name)
	case r.Verb == "get":
		return old, nil
	case r.Verb == "delete":
		return c.delete(s, r, old)
	}
	return c.update(s, r, old)
}

// describe answers discovery, and allows whatever is asked about. For any other request it returns nil.
func (c *Cluster) describe(r Request) any {
	var groups metav1.APIGroupList
	resources := metav1.APIResourceList{GroupVersion: r.groupVersion}
	switch r.Resource {
	case "selfsubjectaccessreviews":
		return authorizationv1.SelfSubjectAccessReview{Status: authorizationv1.SubjectAccessReviewStatus{Allowed: true}}
	case "api":
		return metav1.APIVersions{Versions: []string{"v1"}}
	case "apis":
		for _, s := range c.stores {
			listed := slices.ContainsFunc(groups.Groups, func(group metav1.APIGroup) bool { return group.Name == s.kind.Group })
			if s.kind.Group != "" && !listed {
				version := metav1.GroupVersionForDiscovery{GroupVersion: s.kind.GroupVersion().String(), Version: s.kind.Version}
				groups.Groups = append(groups.Groups,
					metav1.APIGroup{Name: s.kind.Group, Versions: []metav1.GroupVersionForDiscovery{version}, PreferredVersion: version})
			}
		}
		return groups
	case "":
		for _, s := range c.stores {
			if s.isIn(r.groupVersion) {
				resource := metav1.APIResource{Name: s.resource, Kind: s.kind.Kind, Namespaced: s.namespaced}
				resources.APIResources = append(resources.APIResources, resource)
			}
		}
		return resources
	}
	return nil
}

func (s *store) list(r Request) (runtime.Object, error) {
	byLabel, labelErr := labels.Parse(r.Query.Get("labelSelector"))
	byField, fieldErr := fields.ParseSelector(r.Query.Get("fieldSelector"))
	if err := errors.Join(labelErr, fieldErr); err != nil {
		return nil, err
	}
	var items []runtime.Object
	for _, object := range s.sorted() {
		selectable := fields.Set{"metadata.name": object.GetName(), "metadata.namespace": object.GetNamespace()}
		if pod, ok := object.(*corev1.Pod); ok {
			selectable["spec.nodeName"], selectable["status.phase"] = pod.Spec.NodeName, string(pod.Status.Phase)
		}
		inNamespace := r.Namespace == "" || r.Namespace == object.GetNamespace()
		if inNamespace && byLabel.Matches(labels.Set(object.GetLabels())) && byField.Matches(selectable) {
			items = append(items, object)
		}
	}
	kind := s.kind.GroupVersion().WithKind(s.kind.Kind + "List")
	list, err := scheme.Scheme.New(kind)
	if err != nil {
		list = &unstructured.UnstructuredList{}
	}
	list.GetObjectKind().SetGroupVersionKind(kind)
	return list, meta.SetList(list, items)
}

// Decode fills an object from the request's body.
func (r Request) Decode(into runtime.Object) error {
	if r.contentType == runtime.ContentTypeProtobuf {
		_, _, err := protobufCodec.Decode(r.Body, nil, into)
		return err
	}
	return json.Unmarshal(r.Body, into)
}

func (c *Cluster) create(s *store, r Request) (Object, error) {
	object := s.empty()
	if err := r.Decode(object); err != nil {
		return nil, err
	}
	object.SetNamespace(r.Namespace)
	if object.GetName() == "" {
		object.SetName(fmt.Sprint(object.GetGenerateName(), c.version))
	}
	if s.objects[key(r.Namespace, object.GetName())] != nil {
		return nil, apierrors.NewAlreadyExists(schema.GroupResource{Resource: r.Resource}, object.GetName())
	}
	if r.Query.Has("dryRun") {
		return object, nil
	}
	return c.write(s, r, nil, object), nil
}

// update carries out an update or a patch. Either is refused if it names another version than the stored one.
func (c *Cluster) update(s *store, r Request, old Object) (Object, error) {
	text, err := json.Marshal(old)
	if err != nil {
		return nil, err
	}
	switch types.PatchType(r.contentType) {
	case types.StrategicMergePatchType:
		r.Body, err = strategicpatch.StrategicMergePatch(text, r.Body, s.empty())
	case types.MergePatchType:
		r.Body, err = jsonpatch.MergePatch(text, r.Body)
	}
	object := s.empty()
	if err := errors.Join(err, r.Decode(object)); err != nil {
		return nil, err
	}
	if err := checkPreconditions(r, old, object.GetUID(), object.GetResourceVersion()); err != nil {
		return nil, err
	}
	return c.write(s, r, old, object), nil
}

// delete only marks a pod that runs on a node, and leaves its removal to the test's kubelet.
func (c *Cluster) delete(s *store, r Request, old Object) (Object, error) {
	var options metav1.DeleteOptions
	if err := r.Decode(&options); err != nil {
		return nil, err
	}
	if p := options.Preconditions; p != nil {
		if err := checkPreconditions(r, old, ptr.Deref(p.UID, ""), ptr.Deref(p.ResourceVersion, "")); err != nil {
			return nil, err
		}
	}
	if pod, ok := old.(*corev1.Pod); ok {
		ended := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
		runs := pod.Spec.NodeName != "" && !ended
		if runs && ptr.Deref(options.GracePeriodSeconds, 1) > 0 {
			pod = pod.DeepCopy()
			pod.DeletionTimestamp = cmp.Or(pod.DeletionTimestamp, new(metav1.Now().Rfc3339Copy()))
			return c.write(s, r, old, pod), nil
		}
	}
	c.Remove(old)
	c.report(r, old, nil)
	return old, nil
}

func checkPreconditions(r Request, old Object, uid types.UID, version string) error {
	otherObject := uid != "" && uid != old.GetUID()
	otherVersion := version != "" && version != old.GetResourceVersion()
	if otherObject || otherVersion {
		return apierrors.NewConflict(schema.GroupResource{Resource: r.Resource}, r.Name, errors.New("the object has been modified"))
	}
	return nil
}

func (c *Cluster) write(s *store, r Request, old, object Object) Object {
	saved := c.save(s, object)
	if saved != old {
		c.report(r, old, saved)
	}
	return saved
}

func (c *Cluster) report(r Request, before, after Object) {
	c.Notef("%s: %s %s %s", r.By.Name, r.Verb, r.Resource, cmp.Or(after, before).GetName())
	if c.Wrote != nil {
		c.Wrote(r, before, after)
	}
}

// Deliver carries out a request that Answer has held back. The cluster must be locked.
func (c *Cluster) Deliver(r Request) (any, error) { return c.serve(r) }
