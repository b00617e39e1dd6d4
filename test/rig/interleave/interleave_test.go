package interleave

import (
	"context"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"

	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// exercise sends the requests whose answers the seeded tests rely on, and describes each answer.
func exercise(ctx context.Context, config *rest.Config) (answers []string) {
	note := func(what string, result any, err error) {
		if err != nil {
			result = fmt.Sprint("refused: ", apierrors.ReasonForError(err))
		}
		answers = append(answers, fmt.Sprint(what, ": ", result))
	}
	client := kubernetes.NewForConfigOrDie(config)
	pods := client.CoreV1().Pods("default")
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{"app": "a"}},
		Spec:       corev1.PodSpec{NodeName: "n", Containers: []corev1.Container{{Name: "main", Image: "a"}}},
	}
	created, err := pods.Create(ctx, pod, metav1.CreateOptions{})
	note("create", created.UID != "", err)
	_, err = pods.Create(ctx, pod, metav1.CreateOptions{})
	note("create again", nil, err)

	version := created.ResourceVersion
	patch := func(what, metadata string) {
		patched, err := pods.Patch(ctx, "a", types.StrategicMergePatchType, []byte(`{"metadata":{`+metadata+`}}`), metav1.PatchOptions{})
		note(what, fmt.Sprint(patched.Annotations, ", new version: ", patched.ResourceVersion != version), err)
		if err == nil {
			version = patched.ResourceVersion
		}
	}
	patch("remove what is not there", `"annotations":{"a":null}`)
	patch("set an empty value", `"annotations":{"a":""}`)
	patch("set it again", `"annotations":{"a":""}`)
	patch("patch an old version", `"annotations":{"a":"b"},"resourceVersion":"`+created.ResourceVersion+`"`)
	patch("patch the current version", `"annotations":{"a":null},"resourceVersion":"`+version+`"`)

	resource := corev1.SchemeGroupVersion.WithResource("pods")
	for _, options := range []metav1.ListOptions{
		{LabelSelector: "app"}, {LabelSelector: "!app"}, {FieldSelector: "spec.nodeName=n"}, {FieldSelector: "spec.nodeName="},
	} {
		what := options.LabelSelector + options.FieldSelector
		typed, err := pods.List(ctx, options)
		note("list "+what, len(typed.Items), err)
		if untyped, err := dynamic.NewForConfigOrDie(config).Resource(resource).List(ctx, options); err == nil {
			note("list, untyped, "+what, len(untyped.Items), nil)
		}
		if partial, err := metadata.NewForConfigOrDie(config).Resource(resource).List(ctx, options); err == nil {
			note("list the metadata of "+what, len(partial.Items), nil)
		}
	}
	groups, err := restmapper.GetAPIGroupResources(client.Discovery())
	note("discover", nil, err)
	for _, s := range builtInStores() {
		if mapping, err := restmapper.NewDiscoveryRESTMapper(groups).RESTMapping(s.kind.GroupKind()); err == nil {
			note(s.kind.Kind, fmt.Sprint(mapping.Resource, mapping.Scope.Name()), nil)
		}
	}

	note("delete another", nil, pods.Delete(ctx, "a", *metav1.NewPreconditionDeleteOptions("other")))
	for _, options := range []*metav1.DeleteOptions{{}, metav1.NewDeleteOptions(0)} {
		note("delete", nil, pods.Delete(ctx, "a", *options))
		left, err := pods.Get(ctx, "a", metav1.GetOptions{})
		note("get", left.DeletionTimestamp != nil, err)
	}
	return answers
}

func TestTheServerAnswersAsARealOneDoes(t *testing.T) {
	want := exercise(t.Context(), testcluster.New(t, testcluster.Options{Controllers: []string{}}).Config)
	Run(t, 0, func(t *testing.T, c *Cluster) {
		var got []string
		err := c.Start("client", func(ctx context.Context, config *rest.Config, _ *Process) error {
			got = exercise(ctx, config)
			return nil
		}).Wait(time.Minute)
		testtool.Must(t, err)
		testtool.Equal(t, "our answers beside the real server's", got, want)
	})
}

func TestASeedAlwaysGivesTheSameOrder(t *testing.T) {
	order := func(seed uint64) (order string) {
		Run(t, seed, func(_ *testing.T, c *Cluster) {
			c.Before = func(r Request) { order += r.By.Name }
			for _, name := range []string{"a", "b", "c"} {
				c.Start(name, func(ctx context.Context, config *rest.Config, _ *Process) error {
					exercise(ctx, config)
					return nil
				})
			}
			time.Sleep(time.Minute)
			c.Do(func() { c.Before = nil })
		})
		return order
	}
	if first, again, other := order(1), order(1), order(2); first != again || first == other {
		t.Errorf("seed 1 gives %s and %s, and seed 2 gives %s", first, again, other)
	}
}
