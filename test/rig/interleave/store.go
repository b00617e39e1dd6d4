package interleave

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
)

// Object has its Go type if client-go knows one, and is otherwise an *unstructured.Unstructured.
type Object interface {
	runtime.Object
	metav1.Object
}

// store holds the objects of one kind, by namespace and name. A stored object is replaced, and never changed.
type store struct {
	kind       schema.GroupVersionKind
	resource   string
	namespaced bool
	objects    map[string]Object
}

func newStore(kind schema.GroupVersionKind, namespaced bool) *store {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return &store{kind, plural.Resource, namespaced, map[string]Object{}}
}

func builtInStores() (stores []*store) {
	add := func(apiVersion string, namespaced bool, kinds ...string) {
		for _, kind := range kinds {
			stores = append(stores, newStore(schema.FromAPIVersionAndKind(apiVersion, kind), namespaced))
		}
	}
	add("v1", false, "Node", "Namespace")
	add("v1", true, "Pod", "PodTemplate", "ConfigMap", "Service", "ServiceAccount", "Event")
	add("apps/v1", true, "DaemonSet", "Deployment", "ControllerRevision")
	add("batch/v1", true, "Job")
	add("networking.k8s.io/v1", true, "NetworkPolicy")
	add("node.k8s.io/v1", false, "RuntimeClass")
	add("rbac.authorization.k8s.io/v1", false, "ClusterRole", "ClusterRoleBinding")
	add("rbac.authorization.k8s.io/v1", true, "Role", "RoleBinding")
	add("admissionregistration.k8s.io/v1", false, "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding")
	add("apiextensions.k8s.io/v1", false, "CustomResourceDefinition")
	return stores
}

func (s *store) isIn(groupVersion string) bool { return s.kind.GroupVersion().String() == groupVersion }

func key(namespace, name string) string { return namespace + "/" + name }

func (s *store) sorted() []Object {
	var objects []Object
	for _, key := range slices.Sorted(maps.Keys(s.objects)) {
		objects = append(objects, s.objects[key])
	}
	return objects
}

// empty returns a new object of the store's Go type.
func (s *store) empty() Object {
	if typed, err := scheme.Scheme.New(s.kind); err == nil {
		return typed.(Object)
	}
	return &unstructured.Unstructured{}
}

// storeOf adds a store for a kind that it has not seen, as a CRD would.
func (c *Cluster) storeOf(object Object) *store {
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	if err != nil {
		panic(err)
	}
	i := slices.IndexFunc(c.stores, func(s *store) bool { return s.kind == kinds[0] })
	if i < 0 {
		i, c.stores = len(c.stores), append(c.stores, newStore(kinds[0], object.GetNamespace() != ""))
	}
	return c.stores[i]
}

// save stores an object that nobody else refers to. As on a real server, a write that changes nothing keeps the version.
func (c *Cluster) save(s *store, object Object) Object {
	at := key(object.GetNamespace(), object.GetName())
	object.GetObjectKind().SetGroupVersionKind(s.kind)
	if old := s.objects[at]; old != nil {
		object.SetUID(old.GetUID())
		object.SetCreationTimestamp(old.GetCreationTimestamp())
		object.SetResourceVersion(old.GetResourceVersion())
		if equality.Semantic.DeepEqual(old, object) {
			return old
		}
	} else {
		object.SetUID(types.UID(fmt.Sprint("uid-", c.version)))
		object.SetCreationTimestamp(metav1.Now().Rfc3339Copy())
	}
	c.version++
	object.SetResourceVersion(strconv.Itoa(c.version))
	s.objects[at] = object
	return object
}

// Put stores a copy of each object, in place of any of that name. An unstructured one gets its Go type.
func (c *Cluster) Put(objects ...Object) {
	for _, object := range objects {
		s, stored := c.storeOf(object), object.DeepCopyObject().(Object)
		if untyped, ok := stored.(*unstructured.Unstructured); ok {
			stored = s.empty()
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(untyped.Object, stored); err != nil {
				panic(err)
			}
		}
		c.save(s, stored)
	}
}

// Remove removes an object at once.
func (c *Cluster) Remove(object Object) {
	delete(c.storeOf(object).objects, key(object.GetNamespace(), object.GetName()))
}

// Objects returns the objects of every kind. They must not be changed.
func (c *Cluster) Objects() (objects []Object) {
	for _, s := range c.stores {
		objects = append(objects, s.sorted()...)
	}
	return objects
}

func storeOfType[T Object](c *Cluster) *store {
	return c.storeOf(reflect.New(reflect.TypeFor[T]().Elem()).Interface().(Object))
}

// List returns the objects of a Go type, by namespace and name. They must not be changed.
func List[T Object](c *Cluster) (objects []T) {
	for _, object := range storeOfType[T](c).sorted() {
		objects = append(objects, object.(T))
	}
	return objects
}

// Get returns an object, which must not be changed, or nil.
func Get[T Object](c *Cluster, namespace, name string) T {
	object, _ := storeOfType[T](c).objects[key(namespace, name)].(T)
	return object
}

// Edit changes an object, if there is one.
func Edit[T Object](c *Cluster, namespace, name string, edit func(T)) {
	s := storeOfType[T](c)
	if object := s.objects[key(namespace, name)]; object != nil {
		edited := object.DeepCopyObject().(T)
		edit(edited)
		c.save(s, edited)
	}
}
