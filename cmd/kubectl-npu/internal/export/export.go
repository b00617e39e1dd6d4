// Package export works out the policy that describes a running stack.
//
// It does not invert the renderer. It renders a draft, asks package settings how that
// differs from the cluster, and edits the draft. An edit stays only if the policy still
// renders, so the result is valid, and what is left is what adopt would report.
package export

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// ErrNothingToExport means that the cluster runs no NPU stack of any kind.
var ErrNothingToExport = errors.New("nothing to export: this cluster runs no NPU stack")

var errAdopting = errors.New("an adoption is unfinished, so the cluster shows neither stack whole; " +
	"finish it with kubectl npu adopt and the policy that it began with")

// Result is an exported policy.
type Result struct {
	// Origin says who installed the stack.
	Origin string
	// YAML is the policy, without comments.
	YAML []byte
	// Notes say what the policy leaves out, and what is left to the user.
	Notes []plan.Note
}

// Comments returns the origin and the notes as lines of YAML, out of which no text can break.
func (r *Result) Comments() string {
	var text strings.Builder
	text.WriteString("# Exported by kubectl npu export from a stack that came from " + r.Origin + ".\n")
	for _, note := range r.Notes {
		text.WriteString("#\n# " + words.Line(note.Text) + "\n")
		for _, item := range note.Items {
			text.WriteString("#   - " + words.Line(item) + "\n")
		}
	}
	return text.String()
}

type exporter struct {
	*Cluster
	// ours is true for a stack that we rendered. Earlier workloads beside it are left out.
	ours bool
	// live are the workloads that the policy describes, and served the pools of each DaemonSet.
	live   []stack.Workload
	served map[kinds.ID][]string

	fitter
	// leftOut names the workloads that the policy does not describe, each with the reason.
	leftOut []string
	notes   plan.Notes
	// explained holds the subjects of the refusals that a note has given.
	explained []string
}

// Policy works out the policy. It changes nothing in the cluster, and reads no more from it.
func Policy(cluster *Cluster) (*Result, error) {
	if cluster.isBeingAdopted() {
		return nil, errAdopting
	}
	e := &exporter{Cluster: cluster}
	e.fitter = newFitter(e.differences)
	e.chooseWorkloads()
	if len(e.live) == 0 {
		return nil, e.nothingToExport()
	}
	if err := e.fitFrame(); err != nil {
		return nil, err
	}
	e.fitImages()
	e.fitSelectors()
	e.fitSettings()
	origin := cluster.Origin()
	if e.ours {
		origin = "npu-render"
		e.patchToMatch()
	} else {
		e.patchLostSettings()
		e.noteDifferences()
	}
	e.notes.AddList("The policy leaves out these workloads:", e.leftOut)
	e.noteRefusals()
	return &Result{Origin: origin, YAML: e.now.text, Notes: e.notes}, nil
}

func (c *Cluster) isBeingAdopted() bool {
	for _, object := range c.Objects {
		if running.Adopting(object) {
			return true
		}
	}
	return false
}

func (e *exporter) nothingToExport() error {
	if len(e.leftOut) == 0 {
		return ErrNothingToExport
	}
	return fmt.Errorf("%w (left out: %s)", ErrNothingToExport, words.Some(e.leftOut))
}

func (e *exporter) leaveOut(w stack.Workload, why string) {
	e.leftOut = append(e.leftOut, w.String()+": "+why)
}

func (e *exporter) chooseWorkloads() {
	const mayBeTenants = "its namespace may be a tenant's; if it is yours, pass --trust-namespace"
	for _, w := range e.Workloads {
		switch _, known := catalog.Find(w.Component()); {
		case w.GetNamespace() == e.Presumed() && !e.MayHold(w.GetNamespace(), w.Component()):
			e.leaveOut(w, mayBeTenants)
		case known && e.isCurrent(w):
			e.live = append(e.live, w)
		}
	}
	e.ours = len(e.live) > 0
	foreignVolcano := !e.ours && e.schedulerLacksNPUPlugin()
	for _, w := range e.Earlier {
		component, _ := catalog.Find(w.Component())
		// The operator's namespace is often default, where others may create workloads too.
		besideOperator := e.Policy != nil && component.Namespace == "" && !running.OwnedBy(w, e.Policy)
		switch {
		case e.ours:
			e.leaveOut(w, "npu-render did not render it")
		case running.ServesSoC(w):
			e.leaveOut(w, "the Atlas 200I SoC is not supported")
		case besideOperator:
			e.leaveOut(w, "the operator's policy does not own it")
		case foreignVolcano && isVolcano(w.Component()):
			e.leaveOut(w, "this Volcano does not load MindCluster's NPU plugin")
		case w.Component() == node.Driver && e.driverVersion(w) == nil:
			e.leaveOut(w, "it names no driver version; set driver.version, and remove driver.managed")
		default:
			e.live = append(e.live, w)
		}
	}
	for _, w := range e.Unknown {
		e.leaveOut(w, "no component of npu-render stands for it")
	}
	for _, w := range e.Strays {
		e.leaveOut(w, mayBeTenants)
	}
}

// isCurrent is false for a workload of ours that the agent's configuration shows to be left over from an earlier policy.
func (e *exporter) isCurrent(w stack.Workload) bool {
	component, _ := catalog.Find(w.Component())
	if e.Config == nil {
		return component.Namespace == "" || component.Namespace == w.GetNamespace()
	}
	if w.GetNamespace() != cmp.Or(component.Namespace, e.Config.Namespace) {
		return false
	}
	pool := e.Pool(w.Pool())
	managedInPool := pool != nil && slices.Contains(pool.Managed, component.Name)
	return !component.Role.PerPool() || managedInPool
}

// of returns the live workloads of a component, with that of the default pool first.
func (e *exporter) of(component node.Component) []stack.Workload {
	workloads := slices.DeleteFunc(slices.Clone(e.live), func(w stack.Workload) bool { return w.Component() != component })
	if i := slices.IndexFunc(workloads, func(w stack.Workload) bool { return w.Pool() == node.DefaultPool }); i > 0 {
		workloads[0], workloads[i] = workloads[i], workloads[0]
	}
	return workloads
}

// in returns the first live workload of a component that serves a pool, or nil.
func (e *exporter) in(pool string, component node.Component) *settings.Side {
	for _, w := range e.of(component) {
		if slices.Contains(e.served[w.ID()], pool) {
			return settings.NewSide(w)
		}
	}
	return nil
}

// differences is the comparison that adopt makes.
func (e *exporter) differences(r *rendering) ([]settings.Pair, []settings.Difference) {
	pairs := settings.Pairs(e.live, e.served, r.workloads)
	if e.ours {
		// One of another name is not what this policy would have rendered, whatever its labels say.
		pairs = slices.DeleteFunc(pairs, func(p settings.Pair) bool { return p.Live.ID() != p.Rendered.ID() })
	}
	return pairs, settings.Compare(pairs, e.Objects, r.objects)
}
