package fn

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
)

// Run is the KRM function. It reads a ResourceList whose functionConfig is the
// policy, and writes one with the foreign items, the generated objects and the
// findings as results. If a finding is an error, the items are returned as they
// came, and the caller must exit with a failure: hosts go by the exit code alone.
// An error means that nothing was written.
func Run(in io.Reader, out io.Writer) (policy.Findings, error) {
	reader := &kio.ByteReader{Reader: in, OmitReaderAnnotations: true}
	items, err := reader.Read()
	if err != nil {
		return nil, fmt.Errorf("reading the ResourceList: %w", err)
	}
	if reader.WrappingKind != kio.ResourceListKind {
		return nil, errors.New("the input is not a ResourceList; to render a policy from standard input, run `npu-render render -`")
	}
	doc, err := policyOf(reader.FunctionConfig, items)
	if err != nil {
		return nil, err
	}
	result := Render(doc, items)
	if result.Findings.HasErrors() {
		result.Items = items
	}
	for _, item := range result.Items {
		// A host hands the policy in as an item, and would otherwise deploy it.
		if isPolicy(item) {
			if err := item.PipeE(yaml.SetAnnotation(localConfig, "true")); err != nil {
				return nil, err
			}
		}
	}
	text, err := resourceList(result)
	if err == nil {
		_, err = out.Write(text)
	}
	return result.Findings, err
}

const localConfig = "config.kubernetes.io/local-config"

func isPolicy(item *yaml.RNode) bool {
	return item.GetKind() == policy.Kind && item.GetApiVersion() == policy.APIVersion
}

// policyOf decodes the functionConfig, or without one the policy among the items.
func policyOf(config *yaml.RNode, items []*yaml.RNode) (*policy.Document, error) {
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
	doc := policy.Decode(file, []byte(strings.Join(documents, "---\n")))
	doc.Text = nil // The host has laid the policy out anew, so its lines are not the user's.
	return doc, nil
}

// result is a finding as the KRM specification has it.
type result struct {
	Message  string            `json:"message"`
	Severity policy.Severity   `json:"severity"`
	Field    *resultPath       `json:"field,omitempty"`
	File     *resultPath       `json:"file,omitempty"`
	Tags     map[string]string `json:"tags"`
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

// resourceList joins the objects as text, so that the CRDs are never parsed.
func resourceList(r Result) ([]byte, error) {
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
		indent := "- "
		for line := range bytes.Lines(o.YAML) {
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
		results = append(results, result{f.Message + ". " + f.Fix, f.Severity, pathOf(f.Field), pathOf(f.File), map[string]string{"code": string(f.Code)}})
	}
	text, err := object.Marshal(results)
	out.WriteString("results:\n")
	out.Write(text)
	return out.Bytes(), err
}
