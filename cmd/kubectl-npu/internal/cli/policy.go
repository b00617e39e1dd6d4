package cli

import (
	"fmt"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

// render renders a policy as npu-render does. It returns nil for "".
func (a *app) render(arg string) (*stack.Rendered, error) {
	if arg == "" {
		return nil, nil
	}
	document, err := policyfile.Load(arg, a.In)
	if err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	result := fn.Render(document, nil)
	if result.Findings.HasErrors() {
		for _, finding := range result.Findings {
			if finding.Severity == policy.Error {
				fmt.Fprintln(a.ErrOut, finding)
			}
		}
		return nil, exit.Usagef("the policy %s has errors", arg)
	}
	rendered := &stack.Rendered{Agent: result.Agent}
	for _, object := range result.Objects {
		decoded, err := stack.DecodeRendered(object)
		if err != nil {
			return nil, err
		}
		rendered.Objects = append(rendered.Objects, decoded)
	}
	return rendered, nil
}

// renderAndConnect reports a faulty policy before a missing cluster.
func (a *app) renderAndConnect(arg string) (*stack.Rendered, *kube.Client, error) {
	rendered, err := a.render(arg)
	if err != nil {
		return nil, nil, err
	}
	client, err := a.connect()
	return rendered, client, err
}
