package export

import (
	"errors"
	"slices"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// edit is one change to the draft. It is made again for every rendering, so it must change nothing else.
type edit struct {
	// subject says what the edit is for, in case it is refused.
	subject string
	apply   func(*draft)
}

// rendering is a draft that renders, and how it compares with the cluster.
type rendering struct {
	spec      *policy.Spec
	text      []byte
	objects   []*kube.Object
	workloads []stack.Workload
	images    []fn.Image
	pools     []node.Pool

	pairs       []settings.Pair
	differences []settings.Difference
}

// fitter holds the edits that have been accepted so far.
type fitter struct {
	accepted []edit
	now      *rendering
	// refused gives the renderer's reason by an edit's subject.
	refused map[string]string
	compare func(*rendering) ([]settings.Pair, []settings.Difference)
	// decoded is keyed by an object's text. Most objects are the same in every rendering.
	decoded map[string]*kube.Object
}

func newFitter(compare func(*rendering) ([]settings.Pair, []settings.Difference)) fitter {
	return fitter{refused: map[string]string{}, compare: compare, decoded: map[string]*kube.Object{}}
}

// render renders the accepted edits and some more. The error is the first of the policy's.
func (f *fitter) render(more ...edit) (*rendering, error) {
	var d draft
	for _, e := range slices.Concat(f.accepted, more) {
		e.apply(&d)
	}
	text, err := d.encode()
	if err != nil {
		return nil, err
	}
	result := fn.Render(policy.Decode("", text), nil)
	for _, finding := range result.Findings {
		if finding.Severity == policy.Error {
			return nil, errors.New(finding.Message)
		}
	}
	r := &rendering{spec: &d.Spec, text: text, images: result.Images, pools: result.Agent.Pools}
	for _, object := range result.Objects {
		object.YAML = withoutSchema(object)
		if f.decoded[string(object.YAML)] == nil {
			if f.decoded[string(object.YAML)], err = stack.DecodeRendered(object); err != nil {
				return nil, err
			}
		}
		r.objects = append(r.objects, f.decoded[string(object.YAML)])
	}
	if r.workloads, err = stack.DecodeWorkloads(r.objects...); err != nil {
		return nil, err
	}
	r.pairs, r.differences = f.compare(r)
	return r, nil
}

// try accepts the edits if the policy renders with them and the rendering is wanted.
func (f *fitter) try(wanted func(*rendering) bool, edits ...edit) bool {
	r, err := f.render(edits...)
	if err != nil && len(edits) == 1 {
		f.refused[edits[0].subject] = err.Error()
	}
	if err != nil || !wanted(r) {
		return false
	}
	for _, e := range edits {
		delete(f.refused, e.subject)
	}
	f.accepted, f.now = append(f.accepted, edits...), r
	return true
}

func always(*rendering) bool { return true }

// maxPaired bounds the refused edits that are tried again in pairs.
const maxPaired = 12

// keep accepts as many of the edits as the renderer allows.
func (f *fitter) keep(edits ...edit) {
	refused := f.keepHalves(edits)
	if len(refused) < len(edits) {
		refused = f.keepHalves(refused) // One may have needed another, as a request does its limit.
	}
	// Two may need each other, as a certificate and its key do.
	refused = refused[:min(len(refused), maxPaired)]
	for len(refused) > 1 {
		first := refused[0]
		refused = refused[1:]
		if i := slices.IndexFunc(refused, func(second edit) bool { return f.try(always, first, second) }); i >= 0 {
			refused = slices.Delete(refused, i, i+1)
		}
	}
}

func (f *fitter) keepHalves(edits []edit) (refused []edit) {
	switch {
	case len(edits) == 0 || f.try(always, edits...):
		return nil
	case len(edits) == 1:
		return slices.Clone(edits)
	}
	half := len(edits) / 2
	return slices.Concat(f.keepHalves(edits[:half]), f.keepHalves(edits[half:]))
}

// pending returns the differences of some kinds in which the live stack has a value.
func (f *fitter) pending(wanted ...settings.Kind) []settings.Difference {
	return slices.DeleteFunc(slices.Clone(f.now.differences), func(d settings.Difference) bool {
		return d.Verdict == settings.Added || !slices.Contains(wanted, d.Kind)
	})
}
