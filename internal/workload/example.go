package workload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/wiring"
)

// Example describes a workload to write.
type Example struct {
	// Kind is Pod, Deployment, VolcanoJob or AscendJob.
	Kind Kind
	// Name is needed. An empty Namespace is left out.
	Name, Namespace string
	// Pool must have a Chip. A caller that knows more of the nodes than the policy does fills that in.
	Pool Pool
	// ChipIsAssumed makes the workload select nodes that have that chip, since the pool may hold others.
	ChipIsAssumed bool
	// Nodes is the number of pods, each on a node of its own.
	Nodes int
	// Resource is one of the pool's. Empty means the first, which is that of whole cards where slices are offered too.
	Resource string
	// Cards is what each pod asks for, in that resource. 0 means the least, or for training on several nodes the most.
	Cards int
	// Image is the pool's PluginImage unless set.
	Image   string
	Command []string
	// Preloads mounts vCANN-RT from the host, where the pool has soft shares. Without it nothing holds the pods to theirs.
	Preloads bool
}

// plan is an Example with all that follows from the stack.
type plan struct {
	Example
	stack    Stack
	nodes    nodes
	resource string
	// volcano is true if Volcano schedules the pods.
	volcano bool
	// wiring is the job's layout. It is nil unless Volcano applies one.
	wiring *wiring.Scheme
}

// Write returns a manifest of the workload as YAML, with comments that say why each line is there.
// The error says why the pool cannot run such a workload, and what it can run.
func (s Stack) Write(e Example) ([]byte, error) {
	p, err := s.plan(e)
	if err != nil {
		return nil, err
	}
	if err := p.checkResource(); err != nil {
		return nil, err
	}
	if err := p.checkKind(); err != nil {
		return nil, err
	}
	if err := p.chooseCount(); err != nil {
		return nil, err
	}
	claim, claimErr := p.claimTemplate()
	manifest, err := p.manifest().text()
	return append(claim, manifest...), errors.Join(claimErr, err)
}

func (s Stack) plan(e Example) (*plan, error) {
	pool := e.Pool
	n := nodes{pool, pool.Chip, pool.Offer.On(pool.Chip), s.Release}
	if n.offer.IsOtherPlugin() {
		return s.planOtherPlugin(e, n)
	}
	resources := n.resources()
	if len(resources) == 0 || resources[0] == "" {
		return nil, fmt.Errorf("the chip of pool %q is not known", pool.Name)
	}
	p := &plan{Example: e, stack: s, nodes: n, resource: cmp.Or(e.Resource, resources[0])}
	p.volcano = s.Volcano && pool.VolcanoPicks && n.offer != SharedCards
	needsVolcano := n.offer == Cores || n.offer == Percentages
	switch {
	case pool.VolcanoPicks && !p.volcano, needsVolcano && !p.volcano, n.offer == MixedCards && p.volcano:
		return nil, fmt.Errorf("no workload can run on pool %q: its device plugin's volcanoType does not suit the way it offers cards", pool.Name)
	case p.asksForSlice():
		// The kubelet picks the slice, so only the kinds that cannot do without Volcano go through it.
		p.volcano = p.volcano && e.Kind.HasOwnGroup()
		return p, nil
	case n.offer == Cores:
		if _, found := n.coreRule(); !found {
			return nil, fmt.Errorf("dynamic vNPU cannot cut the %s of pool %q", n.chip, pool.Name)
		}
		return p, nil
	case !p.volcano:
		return p, nil
	}
	chosen, found := wiring.For(s.Release, n.chip, pool.AcceleratorType, pool.Devices)
	if !found {
		chosen, found = smallestLayoutFor(n)
	}
	if n.offer == Percentages {
		chosen, found = wiring.OfPolicy(s.Release, wiring.SoftShare)
	}
	if !found {
		return nil, fmt.Errorf("the scheduler of %s has no layout for the %s nodes of pool %q", s.Release, n.chip, pool.Name)
	}
	p.wiring = &chosen
	return p, nil
}

// smallestLayoutFor serves a server with an unusual number of chips: it returns the smallest of the chip's layouts that holds them.
func smallestLayoutFor(n nodes) (wiring.Scheme, bool) {
	fitting := slices.DeleteFunc(wiring.All(n.release), func(l wiring.Scheme) bool {
		return !l.IsFor(n.chip, 0) || l.NodeChips < n.Devices || l.SuperPod
	})
	if len(fitting) == 0 {
		return wiring.Scheme{}, false
	}
	return slices.MinFunc(fitting, func(a, b wiring.Scheme) int { return a.NodeChips - b.NodeChips }), true
}

func (p *plan) asksForSlice() bool { return ascend.SliceOf(p.resource) != "" }

func (p *plan) checkResource() error {
	switch offered := p.nodes.resources(); {
	case p.Resource == "", p.nodes.offers(p.Resource):
		return nil
	case len(offered) == 0:
		return fmt.Errorf("pool %q offers no resource, but cards to claim", p.Pool.Name)
	default:
		return fmt.Errorf("pool %q offers %s, and no %s", p.Pool.Name, strings.Join(offered, " and "), p.Resource)
	}
}

// otherResources is a clause that names what else the pool offers. It is empty if there is nothing.
func (p *plan) otherResources() string {
	others := slices.DeleteFunc(p.nodes.resources(), func(name string) bool { return name == p.resource })
	if len(others) == 0 || !p.Pool.CutsSlices() {
		return ""
	}
	return "; the pool also offers " + strings.Join(others, " and ")
}

func (p *plan) checkKind() error {
	partOfCard := p.nodes.offer == Cores || p.nodes.offer == Percentages || p.asksForSlice()
	switch {
	case p.Nodes < 1 || p.Nodes > mostWorkers:
		return fmt.Errorf("a job has 1 to %d nodes, not %d", mostWorkers, p.Nodes)
	case p.Image == "" && p.Pool.PluginImage == "":
		return fmt.Errorf("the device plugin of pool %q is not the stack's, so an image must be named", p.Pool.Name)
	case p.Kind == Pod && p.Nodes > 1:
		return errors.New("a Pod runs on one node; a Deployment, a Volcano Job or an AscendJob can have more")
	case p.Kind == AscendJob && !p.stack.Trainer:
		return errors.New("the stack has no trainer, so an AscendJob would get no pods")
	case p.Kind == VolcanoJob && !p.stack.Volcano:
		return errors.New("the stack has no Volcano, so a Volcano Job would get no pods")
	case p.Kind.HasOwnGroup() && p.stack.Volcano && !p.volcano:
		return fmt.Errorf("in pool %q the kubelet picks the cards, not Volcano; it takes a Pod or a Deployment", p.Pool.Name)
	case p.Kind.HasOwnGroup() && partOfCard && p.Nodes > 1:
		return fmt.Errorf("pool %q offers parts of cards, which cannot train together; use one node, or a Deployment%s",
			p.Pool.Name, p.otherResources())
	}
	return nil
}

func (p *plan) chooseCount() error {
	const usualPercentage = 50
	counts := p.counts()
	knowsNodeSize := p.wiring != nil || p.nodes.Devices > 0
	trains := p.Kind.HasOwnGroup() && p.Nodes > 1 && p.nodes.chip.HasLinks() && knowsNodeSize && p.nodes.offer != VNPUs
	switch {
	case len(counts) == 0:
		return fmt.Errorf("the layout %s allows no job of %d pods on the nodes of pool %q", p.wiring.Name, p.Nodes, p.Pool.Name)
	case p.Cards != 0:
	case p.nodes.offer == Percentages:
		p.Cards = usualPercentage
	case trains:
		p.Cards = slices.Max(counts)
	default:
		p.Cards = counts[0]
	}
	if slices.Contains(counts, p.Cards) {
		return p.checkSoftRoom()
	}
	subject := fmt.Sprintf("pool %q", p.Pool.Name)
	if p.wiring != nil {
		subject += " with the layout " + p.wiring.Name + inJobOf(*p.wiring, p.Nodes)
	}
	return fmt.Errorf("a pod cannot ask for %d of %s: %s allows %s%s",
		p.Cards, p.resource, subject, DescribeCounts(counts), p.otherResources())
}

func (p *plan) checkSoftRoom() error {
	if most := p.nodes.mostSoftPods(p.Cards); p.nodes.offer == Percentages && most > 0 && p.Nodes > most {
		return fmt.Errorf("the scheduler wants room for all pods on one node, and one of pool %q holds %d of %d percent, not %d",
			p.Pool.Name, most, p.Cards, p.Nodes)
	}
	return nil
}
