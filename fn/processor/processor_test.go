package processor_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/processor"
)

const (
	listHead   = "apiVersion: config.kubernetes.io/v1\nkind: ResourceList\n"
	policyHead = "{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, metadata: {name: cluster}, spec: "
	goodPolicy = policyHead + "{driver: {version: 24.10}, nodeD: {env: [{name: A, value: on}]}}}"
	badPolicy  = policyHead + "{drvier: {}, driver: {managed: false}}}"
	foreign    = "{apiVersion: v1, kind: ConfigMap, metadata: {name: mine}}"
	inFile     = "{apiVersion: v1, kind: ConfigMap, metadata: {name: mine, annotations: {" +
		"internal.config.kubernetes.io/path: mine.yaml, config.kubernetes.io/path: mine.yaml}}}"
)

// output is a ResourceList, whatever its layout.
type output struct {
	Items   []string
	Results framework.Results
}

func parse(t *testing.T, text io.Reader) output {
	t.Helper()
	reader := kio.ByteReader{Reader: text, OmitReaderAnnotations: true}
	items, err := reader.Read()
	if err != nil {
		t.Fatal(err)
	}
	var parsed output
	for _, item := range items {
		data, err := item.MarshalJSON()
		if err != nil {
			t.Fatal(err)
		}
		parsed.Items = append(parsed.Items, string(data))
	}
	if err := reader.Results.YNode().Decode(&parsed.Results); err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestTheProcessorGivesTheSameObjectsAndResultsAsTheProgram(t *testing.T) {
	for name, list := range map[string]string{
		"a generator":              "items: []\nfunctionConfig: " + goodPolicy,
		"a package with files":     "items: [" + inFile + "]\nfunctionConfig: " + goodPolicy,
		"a policy among the items": "items: [" + foreign + ", " + goodPolicy + "]",
	} {
		t.Run(name, func(t *testing.T) {
			var program, library bytes.Buffer
			if _, _, err := (fn.Function{}).Run(strings.NewReader(listHead+list), &program); err != nil {
				t.Fatal(err)
			}
			source := &kio.ByteReadWriter{
				Reader: strings.NewReader(listHead + list), Writer: &library, OmitReaderAnnotations: true, KeepReaderAnnotations: true,
			}
			if err := framework.Execute(processor.Processor{}, source); err != nil {
				t.Fatal(err)
			}
			want := parse(t, &program)
			if !strings.Contains(strings.Join(want.Items, ""), `"value":"24.10"`) {
				t.Fatalf("the program did not render the driver: %v", want.Results)
			}
			if diff := cmp.Diff(want, parse(t, &library)); diff != "" {
				t.Errorf("-program +processor:\n%s", diff)
			}
		})
	}
}

func TestAnErrorComesAsResultsAndLeavesTheItems(t *testing.T) {
	list := framework.ResourceList{
		Items:          []*yaml.RNode{yaml.MustParse(foreign)},
		FunctionConfig: yaml.MustParse(badPolicy),
		Results:        framework.Results{{Message: "from an earlier processor"}},
	}
	var results framework.Results
	if err := (processor.Processor{}).Process(&list); !errors.As(err, &results) {
		t.Fatalf("the error is %v", err)
	}
	first := results[0]
	if first.Severity != framework.Error || first.Tags["code"] != "UnknownField" || first.Field.Path != "spec.drvier" {
		t.Errorf("the first result is %+v", first)
	}
	if ref := first.ResourceRef; ref == nil || ref.APIVersion+" "+ref.Kind+" "+ref.Name != "npu.openfuyao.com/v1 NPUClusterPolicy cluster" {
		t.Errorf("the first result is about %+v", ref)
	}
	if len(list.Results) != 1+len(results) {
		t.Errorf("the list's results are %v", list.Results)
	}
	if len(list.Items) != 1 || list.Items[0].GetName() != "mine" {
		t.Errorf("the list has %d items", len(list.Items))
	}
}

func TestAnItemThatWouldNotRunDrawsAWarningAndIsKept(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: job, namespace: ml, annotations: {config.kubernetes.io/path: job.yaml}}, " +
		"spec: {containers: [{name: main, resources: {limits: {huawei.com/Ascend910B: 1}}}]}}"
	list := framework.ResourceList{Items: []*yaml.RNode{yaml.MustParse(pod)}, FunctionConfig: yaml.MustParse(goodPolicy)}
	if err := (processor.Processor{}).Process(&list); err != nil {
		t.Fatal(err)
	}
	last := list.Results[len(list.Results)-1]
	if last.Severity != framework.Warning || last.Tags["code"] != "JobResource" || last.File.Path != "job.yaml" {
		t.Errorf("the last result is %+v", last)
	}
	if ref := last.ResourceRef; ref.Kind+" "+ref.Namespace+"/"+ref.Name != "Pod ml/job" {
		t.Errorf("it is about %+v", ref)
	}
	if len(list.Items) < 2 || list.Items[0].GetName() != "job" {
		t.Errorf("the list has %d items", len(list.Items))
	}
}
