package kube

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
)

// Backoff returns the pauses between tries: from half a second, doubling up to
// ten, each with as much again of jitter so that a cluster's agents spread out.
func Backoff() wait.Backoff {
	return wait.Backoff{Duration: 500 * time.Millisecond, Factor: 2, Jitter: 1, Steps: 8, Cap: 10 * time.Second}
}

// Object is a pointer to one of the API's types.
type Object interface {
	metav1.Object
	runtime.Object
}

// Query selects the objects of a Mirror, on the server.
type Query struct {
	Resource, Namespace string
	Fields, Labels      string
}

// Mirror keeps a copy of the objects that a query selects. Unlike an informer's
// cache it also takes the answer to a write, so that a write is never repeated
// while the watch catches up. The objects that it returns must not be changed.
type Mirror[T Object] struct {
	client  *Client
	query   Query
	empty   T
	changed func()

	mu      sync.Mutex
	objects map[cache.ObjectName]T // nil until the first list
}

// NewMirror makes a mirror that calls changed after each change that it sees.
func NewMirror[T Object](client *Client, empty T, query Query, changed func()) *Mirror[T] {
	return &Mirror[T]{client: client, query: query, empty: empty, changed: changed}
}

// Run lists and watches until ctx ends, and waits for a server that is away.
func (m *Mirror[T]) Run(ctx context.Context) {
	source := &cache.ListWatch{
		ListWithContextFunc: m.list,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			options.Watch = true
			stream, err := m.request(options).Watch(ctx)
			return stream, m.client.observe(ctx, "watch "+m.query.Resource, err)
		},
	}
	options := cache.ReflectorOptions{Name: m.query.Resource, Backoff: new(Backoff())}
	cache.NewReflectorWithOptions(plainLists{source}, m.empty, store[T]{m}, options).RunWithContext(ctx)
}

// plainLists turns streaming lists off. They save nothing on a few objects, and a
// server without them would first answer with an error.
type plainLists struct{ *cache.ListWatch }

func (plainLists) IsWatchListSemanticsUnSupported() bool { return true }

func (m *Mirror[T]) request(options metav1.ListOptions) *rest.Request {
	options.FieldSelector, options.LabelSelector = m.query.Fields, m.query.Labels
	client := m.client.rest
	if m.query.Resource == SliceResource {
		client = m.client.slices
	}
	return client.Get().NamespaceIfScoped(m.query.Namespace, m.query.Namespace != "").
		Resource(m.query.Resource).SpecificallyVersionedParams(&options, m.client.params, corev1.SchemeGroupVersion)
}

func (m *Mirror[T]) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	list, err := m.request(options).Timeout(requestTimeout).Do(ctx).Get()
	return list, m.client.observe(ctx, "list "+m.query.Resource, err)
}

// Fetch asks the server for the objects as they are now. Before Kubernetes 1.31
// that scans etcd, so it is for rare decisions.
func (m *Mirror[T]) Fetch(ctx context.Context) ([]T, error) {
	list, err := m.list(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	var objects []T
	err = meta.EachListItem(list, func(item runtime.Object) error {
		objects = append(objects, item.(T))
		return nil
	})
	return objects, err
}

// List returns the objects, sorted by name, and whether they have been listed yet.
func (m *Mirror[T]) List() (objects []T, synced bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	byName := func(a, b T) int { return strings.Compare(a.GetName(), b.GetName()) }
	return slices.SortedFunc(maps.Values(m.objects), byName), m.objects != nil
}

// Remember takes a newer version of an object that the mirror has.
func (m *Mirror[T]) Remember(object T) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if _, known := m.objects[cache.MetaObjectToName(object)]; known {
		m.put(object)
	}
}

func (m *Mirror[T]) put(object T) {
	key := cache.MetaObjectToName(object)
	if old, known := m.objects[key]; known {
		order, err := resourceversion.CompareResourceVersion(old.GetResourceVersion(), object.GetResourceVersion())
		if err == nil && order > 0 {
			return
		}
	}
	object.SetManagedFields(nil)
	m.objects[key] = object
}

// store is the side of a Mirror that client-go's reflector writes to.
type store[T Object] struct{ *Mirror[T] }

func (s store[T]) change(apply func()) error {
	s.mu.Lock()
	apply()
	s.mu.Unlock()
	s.changed()
	return nil
}

func (s store[T]) Add(object any) error    { return s.Update(object) }
func (s store[T]) Update(object any) error { return s.change(func() { s.put(object.(T)) }) }
func (s store[T]) Resync() error           { return nil }

func (s store[T]) Delete(object any) error {
	return s.change(func() { delete(s.objects, cache.MetaObjectToName(object.(T))) })
}

func (s store[T]) Replace(objects []any, _ string) error {
	return s.change(func() {
		s.objects = map[cache.ObjectName]T{}
		for _, object := range objects {
			s.put(object.(T))
		}
	})
}
