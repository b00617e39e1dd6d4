package fn

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/decode"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/workload"
)

// CheckWorkloads says why the workloads in a file would not run on the stack that doc rendered to. The
// file is read as a policy is; other kinds, and workloads without NPUs, are skipped. text is the file as
// UTF-8, which the findings' lines refer to.
func (r Result) CheckWorkloads(doc *policy.Document, file string, data []byte) (text []byte, findings policy.Findings) {
	text, workloads, failure := decode.Workloads(data)
	if failure != nil {
		findings = policy.Findings{*failure}
	}
	for _, w := range workloads {
		findings = append(findings, r.checkWorkload(w)...)
	}
	for i := range findings {
		findings[i].File = file
	}
	return text, slices.DeleteFunc(findings, doc.Silences).AtMost(maxFindings)
}

func (r Result) checkWorkload(w decode.Workload) policy.Findings {
	findings := w.Findings
	// The rules would only repeat, less clearly, what could not be read.
	if !findings.HasErrors() {
		for _, p := range workload.Check(w.Workload, r.Stack) {
			f, at := finding.New(finding.Code(p.Rule), nil, "%s", p.Message), w.Places.Nearest(p.Field)
			f.Field, f.Fix, f.Line, f.Column = p.Field, p.Fix, at.Line, at.Column
			findings = append(findings, f)
		}
	}
	for i := range findings {
		findings[i].Object = w.String()
	}
	slices.SortStableFunc(findings, func(a, b policy.Finding) int { return cmp.Compare(a.Line, b.Line) })
	return findings
}

// checkItems only warns, because a job that cannot run is no reason to hold back the stack.
func (r *Result) checkItems(doc *policy.Document) policy.Findings {
	var findings policy.Findings
	objects := make([]*yaml.Node, len(r.Items))
	for i, item := range r.Items {
		objects[i] = item.YNode()
	}
	claims := decode.ClaimsAmong(objects)
	for _, item := range r.Items {
		w, isOne := decode.WorkloadIn(item.YNode(), claims)
		if !isOne || w.Kind == "" {
			continue
		}
		if r.subjects == nil {
			r.subjects = map[string]*resourceRef{}
		}
		r.subjects[w.String()] = &resourceRef{item.GetApiVersion(), item.GetKind(), item.GetName(), item.GetNamespace()}
		file, _, _ := kioutil.GetFileAnnotations(item)
		for _, f := range r.checkWorkload(w) {
			// The orchestrator has laid the item out anew, so its lines are not the user's.
			f.Severity, f.File, f.Line, f.Column = policy.Warning, file, 0, 0
			findings = append(findings, f)
		}
	}
	return slices.DeleteFunc(findings, doc.Silences).AtMost(maxFindings)
}
