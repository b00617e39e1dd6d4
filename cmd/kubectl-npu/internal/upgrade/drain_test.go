package upgrade

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

func TestWhichPodsAreEvicted(t *testing.T) {
	const (
		deployment  = "apps/v1 ReplicaSet a"
		job         = "batch/v1 Job a"
		inGroup     = "metadata: {annotations: {scheduling.k8s.io/group-name: "
		gang, moved = "a member of a gang", "evicted"
	)
	sizeOf := func(group types.NamespacedName) (int64, error) {
		return map[string]int64{"one": 1, "four": 4}[group.Name], nil
	}
	for name, c := range map[string]struct {
		owner, more string
		// withCards is its fate under --drain, and without that of a pod that holds none under --reboot.
		withCards, without string
	}{
		"a Deployment":               {deployment, "", moved, moved},
		"a StatefulSet":              {"apps/v1 StatefulSet a", "", moved, moved},
		"a Deployment under Volcano": {deployment, inGroup + "one}}", moved, moved},
		"shared memory":              {deployment, "spec: {volumes: [{name: a, emptyDir: {medium: Memory}}]}", moved, moved},
		"local data":                 {deployment, "spec: {volumes: [{name: a, emptyDir: {}}]}", "its emptyDir", "its emptyDir"},
		"a Job":                      {job, "", "the work of its Job", moved},
		"an unknown controller":      {"example.com/v1 ReplicaSet a", "", "the work of its ReplicaSet", moved},
		"a bare pod":                 {"", "", "no controller", "no controller"},
		"a group of four":            {deployment, inGroup + "four}}", gang, gang},
		"a group that is not found":  {deployment, inGroup + "other}}", gang, gang},
		"an elastic Volcano Job":     {"batch.volcano.sh/v1alpha1 Job a", inGroup + "one}}", gang, gang},
		"an AscendJob":               {"mindxdl.gitee.com/v1 AscendJob a", "metadata: {labels: {training.kubeflow.org/job-name: a}}", gang, gang},
		"a LeaderWorkerSet":          {"apps/v1 StatefulSet a", "metadata: {labels: {leaderworkerset.sigs.k8s.io/name: a}}", gang, gang},
		"a rank table":               {deployment, "spec: {volumes: [{name: a, configMap: {name: rings-config-a}}]}", gang, gang},
		"a gang with our label":      {job, inGroup + "four}, labels: {npu.openfuyao.com/component: clusterd}}", gang, gang},
	} {
		for holdsCards, want := range map[bool]string{true: c.withCards, false: c.without} {
			pod := tenantPod("a", c.owner, holdsCards)
			if err := yaml.Unmarshal([]byte(c.more), pod); err != nil {
				t.Fatal(name, err)
			}
			fate := func(options Options) string {
				u := &upgrader{Options: options}
				job, _ := u.obstacle(pod)
				if evicted, _ := u.mayEvict(&job, sizeOf); evicted {
					return moved
				}
				return job.Why
			}
			if got := fate(Options{Drain: true, Reboot: true}); !strings.Contains(got, want) {
				t.Errorf("%s, with cards %t: got %q, want %q", name, holdsCards, got, want)
			}
			if got := fate(Options{Drain: true, Evict: labels.Everything()}); got != moved {
				t.Errorf("%s, selected: got %q", name, got)
			}
			if got := fate(Options{Reboot: true, Evict: labels.Everything()}); holdsCards && got == moved {
				t.Errorf("%s was evicted without --drain", name)
			}
			if got := fate(Options{Drain: true, DeleteEmptyDirData: true}); want == "its emptyDir" && got != moved {
				t.Errorf("%s, with --delete-emptydir-data: got %q", name, got)
			}
		}
	}
}

func needingReboots(f *fleet) {
	for _, m := range f.machines {
		m.firmware = true
	}
}

func (f *fleet) checkDisruptions(reboots int, evictions ...string) {
	f.t.Helper()
	f.Do(func() {
		got := 0
		for _, m := range f.machines {
			got += m.reboots
		}
		kindOf := func(pod, kind string) bool { return strings.HasPrefix(pod, kind) }
		if got != reboots || !slices.EqualFunc(f.evictions, evictions, kindOf) {
			f.Failf("%d reboots and the evictions %v, want %d and %v", got, f.evictions, reboots, evictions)
		}
	})
}

func TestWithoutTheFlagsNothingIsEvictedOrRebooted(t *testing.T) {
	withFleet(t, "a", func(f *fleet) {
		needingReboots(f)
		f.machine("a").place(serving)
	}, func(f *fleet) {
		r := f.says(f.begin(Options{}), "waiting for default/serving")
		time.Sleep(time.Minute)
		f.endPods()
		f.Do(func() { f.machine("a").place(bystander) })
		f.says(r, "needs a reboot, which is left to you")
		time.Sleep(time.Minute)
		// As after kubectl drain, people uncordon the node themselves.
		f.Do(func() {
			f.machine("a").reboot()
			f.machine("a").cordon(false)
		})
		f.ends(r, "")
		f.checkDisruptions(0)
		f.checkUpgraded("a")
	})
}

func TestOnlyANodeWhoseInstallAsksForItIsDrainedAndRebooted(t *testing.T) {
	withFleet(t, "a b", func(f *fleet) {
		f.machine("b").firmware = true
		for _, m := range f.machines {
			m.place(bystander)
			static := tenantPod("static-"+m.name, "v1 Node "+m.name, false)
			static.Annotations, static.Spec.NodeName = map[string]string{corev1.MirrorPodAnnotationKey: "x"}, m.name
			f.Put(static)
		}
		launcher := f.machine("b").place(bystander)
		launcher.Labels = map[string]string{"training.kubeflow.org/job-name": "a"}
		f.Put(launcher)
	}, func(f *fleet) {
		r := f.says(f.begin(Options{Reboot: true}), "If their node needs a reboot, these pods are waited for", "a: done", "b: evicted",
			"(a reboot would end it; a member of a gang)\n")
		time.Sleep(10 * time.Minute)
		f.checkDisruptions(0, bystander)
		f.Do(func() { f.Remove(f.machine("b").tenantPods()[0]) })
		f.ends(r, "", "b: approved one reboot", "b: done")
		f.checkDisruptions(1, bystander)
		f.checkUpgraded("a", "b")
	})
}

func TestThePlanSaysWhatTheEvictionOfAServiceMeansForJobs(t *testing.T) {
	withFleet(t, "a", func(f *fleet) {
		needingReboots(f)
		f.Put(&corev1.Pod{ObjectMeta: ours(node.ClusterD, "clusterd"), Spec: corev1.PodSpec{NodeName: "a"}})
	}, func(f *fleet) {
		f.ends(f.begin(Options{Reboot: true}), "", "services of the stack are evicted:\n      clusterd on a: Interrupts fault recovery")
		f.checkDisruptions(1, "clusterd")
	})
}

func TestNodesThatMayNotOrCannotRebootAreNamedAndLeftAlone(t *testing.T) {
	withFleet(t, "labelled old tainted worker", func(f *fleet) {
		needingReboots(f)
		f.machine("old").tooOld = true
		f.machine("labelled").edit(func(n *corev1.Node) { n.Labels["node-role.kubernetes.io/control-plane"] = "" })
		f.machine("tainted").edit(func(n *corev1.Node) { n.Spec.Taints = []corev1.Taint{{Key: "node-role.kubernetes.io/master"}} })
	}, func(f *fleet) {
		f.ends(f.begin(Options{Reboot: true}), "", "old: its npu-setup or agent is too old for --reboot",
			"labelled: a control-plane node reboots only when it is named", "tainted: a control-plane node")
		f.checkUpgraded("worker")

		named := Options{Reboot: true, Nodes: []string{"labelled", "tainted"}, MaxUnavailable: intstr.FromInt32(2)}
		f.ends(f.begin(named), errBlocked.Error(), "could reboot at the same time")
		named.MaxUnavailable = intstr.FromInt32(1)
		f.ends(f.begin(named), "")
		f.checkDisruptions(3)

		// The older image still upgrades, and is not waited for in vain when the run is resumed with --reboot.
		r := f.says(f.begin(Options{}), "old: needs a reboot, which is left to you")
		r.Interrupt()
		f.ends(r, "context canceled")
		f.ends(f.begin(Options{Reboot: true}), "old: it needs a reboot, but its npu-setup or agent is too old", "the run stops there")
	})
}

func TestANodeThatAsksForAnotherRebootGetsNone(t *testing.T) {
	withFleet(t, "a", needingReboots, func(f *fleet) {
		r := f.says(f.begin(Options{Reboot: true}), "waiting for the node to be Ready")
		f.Do(func() { f.machine("a").rebootFrom = f.machine("a").boot })
		f.ends(r, "it asks for a second reboot")
		time.Sleep(time.Minute)
		f.checkDisruptions(1)
	})
}

func TestAPodThatComesBackInSpiteOfTheCordonIsEvictedOnlyOnce(t *testing.T) {
	for _, kind := range []string{serving, bystander} {
		var template *corev1.Pod
		withFleet(t, "a", func(f *fleet) {
			needingReboots(f)
			template = f.machine("a").place(kind)
		}, func(f *fleet) {
			f.Every(time.Second, func() {
				if interleave.Get[*corev1.Pod](f.Cluster, template.Namespace, template.Name) == nil {
					f.Put(template)
				}
			})
			r := f.begin(Options{Drain: true, Reboot: true, JobTimeout: time.Minute})
			if kind == serving {
				f.ends(r, "its controller has put it back", "given back unchanged, after the eviction of 1 pod")
				f.checkDisruptions(0, kind)
			} else {
				f.ends(r, "")
				f.checkDisruptions(1, kind)
			}
		})
	}
}
