package workload

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// appLabel tells an example's pods from others.
const appLabel = "app.kubernetes.io/name"

func (p *plan) manifest() value {
	switch p.Kind {
	case Deployment:
		return p.deployment()
	case VolcanoJob:
		return p.volcanoJob()
	case AscendJob:
		return p.ascendJob()
	}
	metadata := p.metadata(slices.Concat(p.ownLabel(), p.jobLabels()), p.jobAnnotations())
	return object("v1", "Pod", metadata, p.podSpec(entry{"restartPolicy", text("Never"), ""}))
}

func object(apiVersion, kind string, metadata, spec value) value {
	return mapping(entry{"apiVersion", text(apiVersion), ""}, entry{"kind", text(kind), ""}, entry{"metadata", metadata, ""},
		entry{"spec", spec, ""})
}

func (p *plan) metadata(labels, annotations []entry) value {
	entries := []entry{{"name", text(p.Name), ""}}
	if p.Namespace != "" {
		entries = append(entries, entry{"namespace", text(p.Namespace), ""})
	}
	return mapping(append(entries, entry{"labels", mapping(labels...), ""}, entry{"annotations", mapping(annotations...), ""})...)
}

func (p *plan) ownLabel() []entry { return []entry{{appLabel, text(p.Name), ""}} }

func (p *plan) template(labels, annotations []entry, more ...entry) entry {
	metadata := mapping(entry{"labels", mapping(slices.Concat(p.ownLabel(), labels)...), ""},
		entry{"annotations", mapping(annotations...), ""})
	return entry{"template", mapping(entry{"metadata", metadata, ""}, entry{"spec", p.podSpec(more...), ""}), ""}
}

func (p *plan) deployment() value {
	var own []entry
	if readsReplicaSetAnnotations.Has(p.stack.Release) {
		own = p.jobAnnotations()
		for i := range own {
			own[i].why = "The scheduler of " + p.stack.Release.String() + " reads this here. Later ones read the pods' copy."
		}
	}
	whyReplicas := ""
	if p.volcano {
		whyReplicas = "Volcano starts all replicas together, or none."
	}
	return object("apps/v1", "Deployment", p.metadata(nil, own), mapping(
		entry{"replicas", number(p.Nodes), whyReplicas},
		entry{"strategy", mapping(entry{"type", text("Recreate"), ""}), "A rolling update would wait for spare cards."},
		entry{"selector", mapping(entry{"matchLabels", mapping(p.ownLabel()...), ""}), ""},
		p.template(p.jobLabels(), p.jobAnnotations()),
	))
}

func (p *plan) queue() entry {
	return entry{"queue", text(ascend.DefaultQueue), "The queue must exist. The scheduler creates this one."}
}

func (p *plan) volcanoJob() value {
	task := mapping(
		entry{"name", text("worker"), ""}, entry{"replicas", number(p.Nodes), ""},
		p.template(nil, nil, entry{"restartPolicy", text("Never"), ""}),
	)
	return object(VolcanoJobAPIVersion, "Job", p.metadata(p.jobLabels(), p.jobAnnotations()), mapping(
		p.schedulerName(), p.queue(),
		entry{"minAvailable", number(p.Nodes), "All pods start together, or none. Without it the scheduler picks no cards."},
		entry{"tasks", list(task), ""},
	))
}

func (p *plan) ascendJob() value {
	role := func(replicas int) value {
		return mapping(entry{"replicas", number(replicas), ""}, entry{"restartPolicy", text("Never"), ""}, p.template(nil, nil))
	}
	roles := []entry{{leaders["pytorch"], role(1), "A PyTorch job has exactly one. It trains too, with rank 0."}}
	if p.Nodes > 1 {
		roles = append(roles, entry{worker, role(p.Nodes - 1), ""})
	}
	var spec []entry
	if p.volcano {
		gang := mapping(p.queue(), entry{"minAvailable", number(p.Nodes), "All pods start together, or none."})
		spec = []entry{p.schedulerName(), {"runPolicy", mapping(entry{"schedulingPolicy", gang, ""}), ""}}
	}
	framework := entry{ascend.FrameworkLabel, text("pytorch"), "Or mindspore, or tensorflow. The trainer sets that framework's variables."}
	metadata := p.metadata(append([]entry{framework}, p.jobLabels()...), p.jobAnnotations())
	return object(AscendJobAPIVersion, "AscendJob", metadata, mapping(append(spec, entry{"replicaSpecs", mapping(roles...), ""})...))
}

func (p *plan) schedulerName() entry {
	return entry{"schedulerName", text(ascend.Volcano), "Volcano picks the cards. Under another scheduler the pod fails at the kubelet."}
}

// jobLabels are the labels that the scheduler reads.
func (p *plan) jobLabels() []entry {
	const usualMemory = "8192"
	switch {
	case p.nodes.offer == Cores:
		rule, _ := p.nodes.coreRule()
		return []entry{{ascend.JobChipLabel, text(rule.labels[0]), "Tells the scheduler which chip to cut."}}
	case p.nodes.offer == Percentages:
		labels := []entry{
			{ascend.SoftCoresLabel, text(strconv.Itoa(p.Cards)), "The percentage of a chip. It must equal the request."},
			{ascend.SoftMemoryLabel, text(usualMemory), "MB of the chip's memory."},
			{ascend.SoftPolicyLabel, text(ascend.ShareFixed), "A chip runs one of " + oneOf(ascend.SharePolicies()) + " at a time."},
		}
		if !p.Kind.HasOwnGroup() {
			labels = append(labels, entry{ascend.JobNameLabels()[0], text(p.Name), "Without this the device plugin writes no quota for the pod."})
		}
		return labels
	case p.wiring != nil && needsChipLabel.Has(p.stack.Release) && p.nodes.chip.HasLinks() && p.nodes.chip != ascend.Chip910:
		return []entry{{ascend.JobChipLabel, text("ascend-910b"), "The scheduler of this release refuses a job for these chips without it."}}
	}
	return nil
}

// namesLayoutByType reports whether the node selector names the layout. Otherwise an annotation does, which needs no label on the nodes.
func (p *plan) namesLayoutByType() bool {
	if p.wiring == nil || len(p.wiring.Types) == 0 {
		return false
	}
	_, poolsTypeIsKnown := wiring.OfType(p.stack.Release, p.Pool.AcceleratorType)
	canAnnotate := wiring.Policies.Has(p.stack.Release) && len(p.wiring.Policies) > 0
	prefersType := poolsTypeIsKnown || p.ChipIsAssumed || !canAnnotate
	return prefersType && p.nodes.chip != ascend.ChipA5
}

func (p *plan) whyLayout() string {
	if p.wiring.Shares {
		return "Makes the scheduler book a part of one chip."
	}
	return fmt.Sprintf("How a node's chips are wired. This layout allows %s cards a pod%s.",
		DescribeCounts(p.wiring.Counts(p.Nodes)), inJobOf(*p.wiring, p.Nodes))
}

// jobAnnotations are the annotations that the scheduler reads.
func (p *plan) jobAnnotations() []entry {
	if p.wiring == nil {
		return nil
	}
	var annotations []entry
	if !p.namesLayoutByType() && len(p.wiring.Policies) > 0 {
		annotations = append(annotations, entry{ascend.SchedulePolicyAnnotation, text(p.wiring.Policies[0]), p.whyLayout()})
	}
	if p.wiring.SuperPod {
		nodes := p.Nodes
		if p.stack.SuperPodSize > 0 {
			nodes = min(nodes, p.stack.SuperPodSize)
		}
		for p.Nodes%nodes != 0 {
			nodes--
		}
		annotations = append(annotations,
			entry{ascend.SuperPodBlockAnnotation, text(strconv.Itoa(nodes * p.Cards)), "This many chips are kept within one super pod."})
	}
	return annotations
}

func (p *plan) podSpec(more ...entry) value {
	var entries []entry
	if p.volcano && !p.Kind.HasOwnGroup() {
		entries = append(entries, p.schedulerName())
	}
	if class := p.Pool.RuntimeClass; class != "" && p.needsRuntime() {
		entries = append(entries, entry{"runtimeClassName", text(class),
			"The Ascend runtime gives the container its cards, the driver and npu-smi."})
	}
	return mapping(slices.Concat(entries, []entry{
		{"nodeSelector", p.nodeSelector(), ""},
		{"tolerations", p.tolerations(), "The pool's nodes carry these taints."},
		{"affinity", p.antiAffinity(), "Keeps the pods on different nodes."},
	}, more, p.claimInPod(), p.softVolumes(), []entry{{"containers", list(p.container()), ""}})...)
}

func (p *plan) nodeSelector() value {
	var entries []entry
	for _, key := range slices.Sorted(maps.Keys(p.Pool.Selector)) {
		entries = append(entries, entry{key, text(p.Pool.Selector[key]), "Keeps the pods in the pool. Several chips share one resource name."})
	}
	if p.namesLayoutByType() {
		acceleratorType := p.wiring.Types[0]
		if _, known := wiring.OfType(p.stack.Release, p.Pool.AcceleratorType); known {
			acceleratorType = p.Pool.AcceleratorType
		}
		entries = append(entries, entry{ascend.LabelAcceleratorType, text(acceleratorType), p.whyLayout()})
	}
	return mapping(entries...)
}

func (p *plan) tolerations() value {
	var tolerations []value
	for _, taint := range p.Pool.Taints {
		tolerations = append(tolerations, mapping(
			entry{"key", text(taint.Key), ""}, entry{"operator", text("Exists"), ""}, entry{"effect", text(string(taint.Effect)), ""},
		))
	}
	return list(tolerations...)
}

func (p *plan) antiAffinity() value {
	nodeSize := p.nodes.capacity()
	if p.wiring != nil {
		nodeSize = cmp.Or(nodeSize, p.wiring.NodeChips)
	}
	twoCannotFit := nodeSize > 0 && 2*p.Cards > nodeSize && p.nodes.offer == WholeCards && !p.asksForSlice()
	if p.Nodes == 1 || twoCannotFit {
		return mapping()
	}
	term := mapping(
		entry{"topologyKey", text(corev1.LabelHostname), ""},
		entry{"labelSelector", mapping(entry{"matchLabels", mapping(p.ownLabel()...), ""}), ""},
	)
	return mapping(entry{"podAntiAffinity", mapping(entry{"requiredDuringSchedulingIgnoredDuringExecution", list(term), ""}), ""})
}

func (p *plan) container() value {
	whyName := ""
	if p.Kind == AscendJob {
		whyName = "The trainer sets up the container of this name."
	}
	whyImage := ""
	if p.Image == "" {
		whyImage = "Put your own image and command here. This image is on the pool's nodes already."
	}
	var words, variables []value
	for _, word := range p.Command {
		words = append(words, text(word))
	}
	if p.wiring != nil && !p.wiring.Shares {
		source := mapping(entry{"fieldRef", mapping(entry{"fieldPath", text(annotationField(p.resource)), ""}), ""})
		variables = append(variables, mapping(entry{"name", text(ascend.VisibleDevicesVariable), ""}, entry{"valueFrom", source, ""}))
	}
	requests := []entry{{p.resource, number(p.Cards), ""}}
	if p.Kind == AscendJob {
		requests = append(requests, entry{"cpu", text("100m"),
			"With no other request the trainer writes " + ascend.VisibleDevicesVariable + " itself."})
	}
	program := []entry{
		{"name", text(ascend.TrainerContainer), whyName},
		{"image", text(cmp.Or(p.Image, p.Pool.PluginImage)), whyImage},
		{"command", list(words...), ""},
	}
	if p.nodes.offer.IsOtherPlugin() {
		return mapping(append(program, p.cardsInContainer()...)...)
	}
	return mapping(append(program,
		entry{"env", list(variables...), "The cards that Volcano chose. Without this, two pods that start on one node can get each other's."},
		entry{"resources", mapping(
			entry{"requests", mapping(requests...), ""},
			entry{"limits", mapping(requests[0]), ""},
		), p.whyResource() + " Requests and limits must agree."},
		entry{"volumeMounts", mountsOf(p.softFiles()), ""},
	)...)
}

func (p *plan) whyResource() string {
	if p.asksForSlice() {
		return "One slice of a chip, which is all that a container can have" + p.otherResources() + "."
	}
	switch p.nodes.offer {
	case Cores:
		rule, _ := p.nodes.coreRule()
		return strings.TrimSpace("The pool cuts a vNPU for each pod: " + rule.describeCounts() + ". " + rule.byModel)
	case SharedCards:
		return fmt.Sprintf("The pool offers each card %d times, with no isolation between the pods.", p.Pool.Shares)
	case Percentages:
		return "The pool counts in percent of one chip."
	case MixedCards:
		return "The pool has a resource for each product: " + oneOf(ascend.MixedResources()) + "."
	}
	return fmt.Sprintf("Whole %s cards%s.", p.nodes.chip, p.otherResources())
}
