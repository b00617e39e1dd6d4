package fn

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/fn/runtime/runtimeutil"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
)

// Function is the KRM function. Its zero value is ready to use. An orchestrator,
// in the KRM specification's word, is the program that runs it: kustomize or kpt.
type Function struct {
	// Original, if set, reads the policy when kustomize is the orchestrator. kustomize
	// respells what it hands over (24.10 as 24.1), and a caller that can see the
	// user's files can undo that.
	Original func(received []byte) (*policy.Document, error)
}

// Run runs the function. It reads a ResourceList whose functionConfig is the
// policy, and writes one with the foreign items, the generated objects and the
// findings as results. If a finding is an error, the items are returned as they
// came, and the caller must exit with a failure: orchestrators read only the exit code.
// It returns the policy that the findings are about. An error means that nothing
// was written.
func (f Function) Run(in io.Reader, out io.Writer) (*policy.Document, policy.Findings, error) {
	input, err := ReadInput(in)
	if err != nil {
		return nil, nil, fmt.Errorf("reading the ResourceList: %w", err)
	}
	reader := &kio.ByteReader{Reader: bytes.NewReader(input), OmitReaderAnnotations: true}
	items, err := reader.Read()
	if err != nil {
		return nil, nil, fmt.Errorf("reading the ResourceList: %w", err)
	}
	if reader.WrappingKind != kio.ResourceListKind {
		return nil, nil, errors.New("the input is not a ResourceList; to render a policy from standard input, run `npu-render render -`")
	}
	doc, err := f.policyOf(reader.FunctionConfig, items)
	if err != nil {
		return nil, nil, err
	}
	result := Render(doc, items)
	if result.Findings.HasErrors() {
		result.Items = items
	}
	for _, item := range result.Items {
		// An orchestrator hands the policy in as an item, and would otherwise deploy it.
		if isPolicy(item) {
			if err := item.PipeE(yaml.SetAnnotation(localConfig, "true")); err != nil {
				return nil, nil, err
			}
		}
	}
	text, err := resourceList(result, policyRef(reader.FunctionConfig, items), slices.ContainsFunc(items, hasFile))
	if err == nil {
		_, err = out.Write(text)
	}
	return doc, result.Findings, err
}

const (
	localConfig = "config.kubernetes.io/local-config"
	// legacyPath is the annotation that orchestrators read before they had kioutil.PathAnnotation.
	legacyPath = "config.kubernetes.io/path"
)

func isPolicy(item *yaml.RNode) bool {
	return item.GetKind() == policy.Kind && item.GetApiVersion() == policy.APIVersion
}

// hasFile reports whether the orchestrator keeps item in a file, as kpt does and kustomize does not.
func hasFile(item *yaml.RNode) bool {
	file, _, _ := kioutil.GetFileAnnotations(item)
	return file != ""
}

// fromKustomize recognises kustomize's call: the policy is in no file, and has the
// annotation that names the function to run.
func fromKustomize(config *yaml.RNode, file string) bool {
	return file == "" && !config.IsNilOrEmpty() &&
		len(config.GetAnnotations(runtimeutil.FunctionAnnotationKey, "config.k8s.io/function")) > 0
}

// policyOf decodes the functionConfig, or without one the policy among the items.
func (f Function) policyOf(config *yaml.RNode, items []*yaml.RNode) (*policy.Document, error) {
	candidates := []*yaml.RNode{config}
	if config.IsNilOrEmpty() {
		candidates = nil
		for _, item := range items {
			if isPolicy(item) {
				candidates = append(candidates, item)
			}
		}
	}
	var documents []string
	file := ""
	for _, candidate := range candidates {
		text, err := candidate.String()
		if err != nil {
			return nil, fmt.Errorf("reading the policy: %w", err)
		}
		documents = append(documents, text)
		file, _, _ = kioutil.GetFileAnnotations(candidate)
	}
	for _, item := range items {
		if file == "" && isPolicy(item) {
			file, _, _ = kioutil.GetFileAnnotations(item)
		}
	}
	text := []byte(strings.Join(documents, "---\n"))
	if f.Original != nil && fromKustomize(config, file) {
		return f.Original(text)
	}
	doc := policy.Decode(file, text)
	doc.Text = nil // The orchestrator has laid the policy out anew, so its lines are not the user's.
	return doc, nil
}

// result is a finding as the KRM specification has it.
type result struct {
	Message     string            `json:"message"`
	Severity    policy.Severity   `json:"severity"`
	ResourceRef *resourceRef      `json:"resourceRef,omitempty"`
	Field       *resultPath       `json:"field,omitempty"`
	File        *resultPath       `json:"file,omitempty"`
	Tags        map[string]string `json:"tags"`
}

type resourceRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	Namespace  string `json:"namespace,omitempty"`
}

// policyRef names the object that the findings are about. It is nil if there is none,
// or if that has no name, which the specification requires.
func policyRef(config *yaml.RNode, items []*yaml.RNode) *resourceRef {
	if i := slices.IndexFunc(items, isPolicy); config.IsNilOrEmpty() && i >= 0 {
		config = items[i]
	}
	if config.IsNilOrEmpty() || config.GetName() == "" {
		return nil
	}
	return &resourceRef{config.GetApiVersion(), config.GetKind(), config.GetName(), config.GetNamespace()}
}

type resultPath struct {
	Path string `json:"path"`
}

func pathOf(path string) *resultPath {
	if path == "" {
		return nil
	}
	return &resultPath{path}
}

// resourceList joins the objects as text, so that the CRDs are never parsed. With
// files, each object says which file it belongs in.
func resourceList(r Result, about *resourceRef, files bool) ([]byte, error) {
	var out bytes.Buffer
	fmt.Fprintf(&out, "apiVersion: %s\nkind: %s\nitems:", kio.ResourceListAPIVersion, kio.ResourceListKind)
	if len(r.Items)+len(r.Objects) == 0 {
		out.WriteString(" []")
	}
	out.WriteByte('\n')
	for _, item := range r.Items {
		text, err := object.Encode(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{item.YNode()}})
		if err != nil {
			return nil, err
		}
		out.Write(text)
	}
	for _, o := range r.Objects {
		indent, text := "- ", o.YAML
		if files {
			var err error
			if text, err = object.WithAnnotations(text, map[string]string{kioutil.PathAnnotation: o.Path(), legacyPath: o.Path()}); err != nil {
				return nil, fmt.Errorf("annotating %s: %w", o.Path(), err)
			}
		}
		for line := range bytes.Lines(text) {
			if len(line) > 1 {
				out.WriteString(indent)
			}
			out.Write(line)
			indent = "  "
		}
	}
	if len(r.Findings) == 0 {
		return out.Bytes(), nil
	}
	var results []result
	for _, f := range r.Findings {
		results = append(results, result{
			Message: f.Message + ". " + f.Fix, Severity: f.Severity, ResourceRef: cmp.Or(r.subjects[f.Object], about),
			Field: pathOf(f.Field), File: pathOf(f.File), Tags: map[string]string{"code": string(f.Code)},
		})
	}
	text, err := object.Marshal(results)
	out.WriteString("results:\n")
	out.Write(text)
	return out.Bytes(), err
}
