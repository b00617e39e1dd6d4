//go:build vendorsuite

package mindcluster

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

const (
	schedulePolicy = "huawei.com/schedule_policy"
	gangSize       = "huawei.com/schedule_minAvailable"
	superPodBlock  = "sp-block"
)

// variation is one way to depart from the guide. It does not say whether the job still runs: the stack does.
type variation struct {
	name string
	// kinds and pools are those that it applies to; none means all.
	kinds []kind
	pools []string
	// pods is how many the job must have; 0 means any.
	pods   int
	change func(*job)
	// exception is why check cannot know what the stack does with it. docs/contributing/vendor-suite.md lists these.
	exception string
}

func (v variation) fits(k kind, p pool, pods int) bool {
	kindFits := v.kinds == nil || slices.Contains(v.kinds, k)
	poolFits := v.pools == nil || slices.Contains(v.pools, p.name)
	podsFit := v.pods == 0 || v.pods == pods
	return kindFits && poolFits && podsFit
}

var (
	withRoles   = []kind{volcanoJob, ascendJob}
	onlyAscend  = []kind{ascendJob}
	onlyVolcano = []kind{volcanoJob}

	trainingPools = []string{"first", "train", "wide", "super"}
	volcanoPools  = append([]string{"infer"}, trainingPools...)
	superPool     = []string{"super"}
)

func inEachRole(change func(*role)) func(*job) { return func(j *job) { j.eachRole(change) } }

func annotated(key, value string) func(*job) {
	return func(j *job) { j.group().Annotations[key] = value }
}

func labelled(key, value string) func(*job) { return func(j *job) { j.group().Labels[key] = value } }

func dropLayout(j *job) {
	j.eachRole(func(r *role) { delete(r.Spec.NodeSelector, ascend.LabelAcceleratorType) })
}

// anyKind holds the variations of a pod's own fields.
var anyKind = []variation{
	{name: "kube-scheduler", change: func(j *job) { j.setScheduler(corev1.DefaultSchedulerName) }},
	{name: "no scheduler name", change: func(j *job) { j.setScheduler("") }},
	{name: "Volcano for shares", pools: []string{"shared"}, change: func(j *job) { j.setScheduler(volcano) }},
	{name: "whole nodes by kube-scheduler", pools: volcanoPools, change: func(j *job) {
		j.setScheduler(corev1.DefaultSchedulerName)
		j.setCards(j.pool.devices)
	}},
	{name: "no runtime class", change: inEachRole(func(r *role) { r.Spec.RuntimeClassName = nil })},
	{name: "no toleration", pools: []string{"wide"}, change: inEachRole(func(r *role) { r.Spec.Tolerations = nil })},
	{name: "tolerates everything", pools: []string{"wide"}, change: inEachRole(func(r *role) {
		r.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	})},
	{name: "selects host-arch", change: inEachRole(func(r *role) { r.Spec.NodeSelector[ascend.LabelHostArch] = hostArch })},
	{name: "limits only", change: inEachRole(func(r *role) { r.main().Resources.Requests = nil })},
	{name: "limits only, in a job with roles", kinds: withRoles, change: inEachRole(func(r *role) { r.main().Resources.Requests = nil })},
	{name: "requests only", change: inEachRole(func(r *role) { r.main().Resources.Limits = nil })},
	{name: "requests a CPU and no card", kinds: withRoles, change: inEachRole(func(r *role) {
		r.main().Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: quantity(1)}
	})},
	{name: "requests a CPU too", change: inEachRole(func(r *role) {
		if requests := r.main().Resources.Requests; requests != nil {
			requests[corev1.ResourceCPU] = quantity(1)
		}
	})},
	{name: "limits above requests", change: func(j *job) {
		j.eachRole(func(r *role) { r.main().Resources.Limits = asking(j.resource(), j.pool.devices+1).Limits })
	}},
	{name: "two resources", change: inEachRole(func(r *role) {
		both := corev1.ResourceList{"huawei.com/Ascend910": quantity(1), "huawei.com/Ascend310P": quantity(1)}
		r.main().Resources = corev1.ResourceRequirements{Requests: both, Limits: both.DeepCopy()}
	})},
	{name: "a mistyped resource", change: inEachRole(func(r *role) { r.main().Resources = asking("huawei.com/Ascend910B", 1) })},
	{name: "another pool's resource", pools: trainingPools, change: inEachRole(func(r *role) {
		r.main().Resources = asking("huawei.com/Ascend310P", 1)
	})},
	{name: "two containers with cards", change: func(j *job) {
		j.setCards(1)
		j.eachRole(func(r *role) {
			r.Spec.Containers = append(r.Spec.Containers, corev1.Container{Name: "second", Image: "busybox", Resources: asking(j.resource(), 1)})
		})
	}},
	{name: "a sidecar", change: inEachRole(func(r *role) {
		r.Spec.Containers = append(r.Spec.Containers, corev1.Container{Name: "sidecar", Image: "busybox"})
	})},
	{name: "cards from the annotation", change: func(j *job) {
		chosen := &corev1.ObjectFieldSelector{FieldPath: fmt.Sprintf("metadata.annotations['%s']", j.resource())}
		j.eachRole(func(r *role) {
			r.main().Env = []corev1.EnvVar{{Name: "ASCEND_VISIBLE_DEVICES", ValueFrom: &corev1.EnvVarSource{FieldRef: chosen}}}
		})
	}},
	{name: "ring-controller.atlas", change: labelled("ring-controller.atlas", "ascend-910b")},
	{name: "an unknown fault-scheduling", change: labelled("fault-scheduling", "gentle")},
	{name: "an unknown subHealthyStrategy", change: labelled("subHealthyStrategy", "exit")},
	{name: "tor-affinity null", pools: trainingPools, change: labelled("tor-affinity", "null")},
	{name: "an unknown tor-affinity", pools: trainingPools, change: labelled("tor-affinity", "near")},
	{name: "a gang of one", kinds: []kind{deployment}, pods: 2, change: annotated(gangSize, "1")},
	{name: "a gang above the replicas", kinds: []kind{deployment}, change: annotated(gangSize, "3")},
	{name: "a gang size that is no number", change: annotated(gangSize, "all")},
}

var layouts = []variation{
	{name: "no layout", pools: trainingPools, change: dropLayout},
	{name: "no layout and 3 cards", pools: trainingPools, change: func(j *job) { dropLayout(j); j.setCards(3) }},
	{name: "no layout and 8 cards", pools: trainingPools, change: func(j *job) { dropLayout(j); j.setCards(8) }},
	{name: "the layout as affinity", pools: trainingPools, change: func(j *job) {
		dropLayout(j)
		term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: ascend.LabelAcceleratorType, Operator: corev1.NodeSelectorOpIn, Values: []string{j.pool.acceleratorType}},
		}}
		required := &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}}
		j.eachRole(func(r *role) {
			r.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
		})
	}},
	{name: "a layout that no node has", change: inEachRole(func(r *role) { r.Spec.NodeSelector[ascend.LabelAcceleratorType] = "half" })},
	{name: "the layout in one role only", kinds: onlyAscend, pools: trainingPools, pods: 2, change: func(j *job) {
		delete(j.roles[0].Spec.NodeSelector, ascend.LabelAcceleratorType)
	}},
	{name: "roles with different layouts", kinds: onlyAscend, pools: []string{"train", "wide"}, pods: 2, change: func(j *job) {
		j.roles[0].Spec.NodeSelector[ascend.LabelAcceleratorType] = "module"
	}},
	{name: "the pool's schedule_policy", pools: trainingPools, change: func(j *job) {
		dropLayout(j)
		j.group().Annotations[schedulePolicy] = j.pool.schedulePolicy
	}},
	{name: "schedule_policy on a Deployment's pods", kinds: []kind{deployment}, pools: trainingPools, change: func(j *job) {
		dropLayout(j)
		j.group().Annotations[schedulePolicy] = j.pool.schedulePolicy
	}},
	{name: "schedule_policy on the Deployment", kinds: []kind{deployment}, pools: trainingPools, change: func(j *job) {
		dropLayout(j)
		j.Annotations[schedulePolicy] = j.pool.schedulePolicy
	}},
	{name: "schedule_policy on the roles", kinds: withRoles, pools: trainingPools, change: func(j *job) {
		dropLayout(j)
		j.eachRole(func(r *role) { r.Annotations[schedulePolicy] = j.pool.schedulePolicy })
	}},
	{name: "an unknown schedule_policy", pools: trainingPools, change: annotated(schedulePolicy, "chip3-node9")},
	{name: "chip1-node2", pools: trainingPools, change: annotated(schedulePolicy, "chip1-node2")},
	{name: "chip4-node4", pools: trainingPools, change: annotated(schedulePolicy, "chip4-node4")},
	{name: "chip4-node8", pools: trainingPools, change: annotated(schedulePolicy, "chip4-node8")},
	{name: "chip8-node8", pools: trainingPools, change: annotated(schedulePolicy, "chip8-node8")},
	{name: "chip8-node16", pools: trainingPools, change: annotated(schedulePolicy, "chip8-node16")},
	{name: "chip2-node16", pools: trainingPools, change: annotated(schedulePolicy, "chip2-node16")},
	{name: "pairs, 1 card each", pools: superPool, change: func(j *job) { annotated(schedulePolicy, "chip2-node16")(j); j.setCards(1) }},
	{name: "pairs, 6 cards each", pools: superPool, change: func(j *job) { annotated(schedulePolicy, "chip2-node16")(j); j.setCards(6) }},
	{name: "sp-block 16", pools: superPool, change: annotated(superPodBlock, "16")},
	{name: "sp-block 32", pools: superPool, change: annotated(superPodBlock, "32")},
	{name: "sp-block 24", pools: superPool, change: annotated(superPodBlock, "24")},
	{name: "sp-block is no number", pools: superPool, change: annotated(superPodBlock, "all")},
	{name: "sp-block outside a super pod", pools: []string{"train", "wide"}, change: annotated(superPodBlock, "16")},
	{name: "ra-block", pools: trainingPools, change: annotated("ra-block", "3")},
	{name: "duo", pools: []string{"infer"}, change: labelled("duo", "true"), exception: "the labels of nodes"},
	{name: "npu-310-strategy card", pools: []string{"infer"}, change: labelled("npu-310-strategy", "card")},
}

// withCPURole gives a job pods that ask for no card.
func withCPURole(name string, annotations map[string]string) func(*job) {
	return func(j *job) {
		j.addRole(name, 1).Annotations = annotations
		j.minAvailable = new(j.pods())
	}
}

func asFramework(framework, leader string) func(*job) {
	return func(j *job) { j.Labels["framework"], j.roles[0].name = framework, leader }
}

var gangs = []variation{
	{name: "no queue", kinds: withRoles, change: func(j *job) { j.queue = "" }},
	{name: "an unknown queue", kinds: withRoles, pools: volcanoPools, change: func(j *job) { j.queue = "gone" }, exception: "the queue"},
	{name: "more nodes than there are", kinds: onlyVolcano, pools: volcanoPools, exception: "the number of nodes", change: func(j *job) {
		j.setCards(j.pool.devices)
		j.roles[0].replicas, j.minAvailable = nodesPerPool+1, new(nodesPerPool+1)
	}},
	{name: "no minAvailable", kinds: withRoles, change: func(j *job) { j.minAvailable = nil }},
	{name: "whole nodes and no minAvailable", kinds: onlyVolcano, pools: volcanoPools, change: func(j *job) {
		j.setCards(j.pool.devices)
		j.minAvailable = nil
	}},
	{name: "minAvailable above the replicas", kinds: withRoles, change: func(j *job) { j.minAvailable = new(j.pods() + 1) }},
	{name: "minAvailable below the replicas", kinds: withRoles, pods: 2, change: func(j *job) { j.minAvailable = new(1) }},
	{name: "no scheduler name in a job with roles", kinds: withRoles, change: func(j *job) { j.scheduler = "" }},
	{name: "the scheduler in each role", kinds: withRoles, change: func(j *job) {
		j.eachRole(func(r *role) { r.Spec.SchedulerName = j.scheduler })
		j.scheduler = ""
	}},
	{name: "the scheduler in one role", kinds: onlyAscend, pods: 2, change: func(j *job) { j.roles[0].Spec.SchedulerName = j.scheduler }},
	{name: "a task without cards", kinds: onlyVolcano, change: withCPURole("launcher", map[string]string{})},
	{name: "a task without cards on A3", kinds: onlyVolcano, pools: superPool, change: withCPURole("launcher", map[string]string{})},
	{name: "a task named scheduler", kinds: onlyVolcano, pools: superPool, change: withCPURole("scheduler", map[string]string{})},
	{name: "a skipped task", kinds: onlyVolcano, pools: superPool, change: func(j *job) {
		withCPURole("launcher", map[string]string{"huawei.com/skip-ascend-plugin": "enabled"})(j)
	}},
	{name: "no schedulingPolicy", kinds: onlyAscend, change: func(j *job) { j.queue, j.minAvailable = "", nil }},
	{name: "no framework", kinds: onlyAscend, change: func(j *job) { delete(j.Labels, "framework") }},
	{name: "an unknown framework", kinds: onlyAscend, change: asFramework("jax", "Master")},
	{name: "TensorFlow", kinds: onlyAscend, change: asFramework("tensorflow", "Chief")},
	{name: "TensorFlow with a Master", kinds: onlyAscend, change: asFramework("tensorflow", "Master")},
	{name: "MindSpore", kinds: onlyAscend, change: asFramework("mindspore", "Scheduler")},
	{name: "MindSpore without a Scheduler", kinds: onlyAscend, pods: 1, change: asFramework("mindspore", "Worker")},
	{name: "PyTorch without a Master", kinds: onlyAscend, pods: 1, change: asFramework("pytorch", "Worker")},
	{name: "a role in lower case", kinds: onlyAscend, change: asFramework("pytorch", "master")},
	{name: "two leaders", kinds: onlyAscend, pods: 1, change: func(j *job) { j.roles[0].replicas, j.minAvailable = 2, new(2) }},
	{name: "AllWorkers", kinds: onlyAscend, change: func(j *job) { j.successPolicy = "AllWorkers" }},
	{name: "an unknown successPolicy", kinds: onlyAscend, change: func(j *job) { j.successPolicy = "Any" }},
	{name: "no container named ascend", kinds: onlyAscend, change: inEachRole(func(r *role) { r.main().Name = "train" })},
	{name: "no image", kinds: onlyAscend, change: inEachRole(func(r *role) { r.main().Image = "" })},
	{name: "a gang annotation above the replicas", kinds: withRoles, pools: volcanoPools, pods: 1, change: annotated(gangSize, "3")},
}

// generator makes the same jobs for the same seed.
type generator struct {
	*rand.Rand
	jobs []*job
}

func pick[T any](g *generator, from []T) T { return from[g.IntN(len(from))] }

func (g *generator) add(k kind, p pool, pods, cards int) *job {
	if k == barePod {
		pods = 1
	}
	j := newJob("job-"+strconv.Itoa(len(g.jobs)+1), k, p, pods, cards)
	g.jobs = append(g.jobs, j)
	return j
}

func (j *job) vary(v variation) {
	v.change(j)
	j.story, j.exception = append(j.story, v.name), v.exception
}

// generateJobs returns distinct jobs: with every count of cards for each pool, with each variation, and some that select no pool.
func generateJobs(seed uint64) []*job {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for _, p := range pools {
		for cards := 1; cards <= p.offers()+1; cards++ {
			g.add(pick(g, everyKind), p, 1+g.IntN(nodesPerPool), cards)
		}
	}
	variations := slices.Concat(anyKind, layouts, gangs)
	for _, v := range variations {
		g.addVaried(v)
		// Another job has a second change, unless that could hide why check cannot know.
		j, second := g.addVaried(v), pick(g, slices.Concat(anyKind, layouts))
		canCombine := v.exception == "" && second.exception == "" && second.name != v.name
		if canCombine && second.fits(j.kind, j.pool, j.pods()) {
			j.vary(second)
		}
	}
	for _, p := range pools {
		g.add(pick(g, everyKind), p, 1, p.usualCards(1)[0]).vary(variation{name: "any pool", change: inEachRole(func(r *role) {
			delete(r.Spec.NodeSelector, node.LabelPool)
		})})
	}
	told := map[string]bool{}
	return slices.DeleteFunc(g.jobs, func(j *job) bool {
		story := strings.Join(j.story, "; ")
		isRepeat := told[story]
		told[story] = true
		return isRepeat
	})
}

func (g *generator) addVaried(v variation) *job {
	for {
		k, p, pods := pick(g, everyKind), pick(g, pools), 1+g.IntN(nodesPerPool)
		if k == barePod {
			pods = 1
		}
		if v.fits(k, p, pods) {
			j := g.add(k, p, pods, pick(g, p.usualCards(pods)))
			j.vary(v)
			return j
		}
	}
}
