// Package processor offers the renderer to programs that are built on kyaml's function
// framework. It is apart from package fn because that framework slows a program's start.
package processor

import (
	"bytes"
	"fmt"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/npu-render/npu-render/fn"
)

// Processor is a framework.ResourceListProcessor. Its zero value is ready to use.
type Processor struct {
	Function fn.Function
}

var _ framework.ResourceListProcessor = Processor{}

// Process renders the list's policy as fn.Function.Run does. It replaces the items, and
// adds the findings to the results. If a finding is an error, nothing is generated or
// dropped, and the error is the findings as framework.Results.
func (p Processor) Process(list *framework.ResourceList) error {
	var in, out bytes.Buffer
	writer := kio.ByteWriter{
		Writer: &in, KeepReaderAnnotations: true, FunctionConfig: list.FunctionConfig,
		WrappingAPIVersion: kio.ResourceListAPIVersion, WrappingKind: kio.ResourceListKind,
	}
	if err := writer.Write(list.Items); err != nil {
		return fmt.Errorf("writing the ResourceList: %w", err)
	}
	_, findings, err := p.Function.Run(&in, &out)
	if err != nil {
		return err
	}
	reader := kio.ByteReader{Reader: &out, OmitReaderAnnotations: true}
	items, err := reader.Read()
	if err != nil {
		return fmt.Errorf("reading the rendered objects: %w", err)
	}
	var results framework.Results
	if reader.Results != nil {
		if err := reader.Results.YNode().Decode(&results); err != nil {
			return fmt.Errorf("reading the results: %w", err)
		}
	}
	list.Items, list.Results = items, append(list.Results, results...)
	if findings.HasErrors() {
		return results
	}
	return nil
}
