package step

import (
	"context"
	"log/slog"
	"testing"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

// testHost is a directory that stands for a host. No program runs on it, so these tests need no root.
type testHost struct {
	host.Host
	t    *testing.T
	tree *hosttree.Host
}

func newHost(t *testing.T) testHost {
	tree := hosttree.New(t)
	return testHost{host.Host{Root: tree.Root, Log: slog.New(slog.DiscardHandler)}, t, tree}
}

// pass makes one pass of the driver's step, which is Ready unless do fails.
func (h testHost) pass(do func(r *Run) error) Outcome {
	return h.converge(func(_ context.Context, r *Run) (Outcome, error) { return Ready("done"), do(r) })
}

func (h testHost) converge(pass Func) Outcome {
	return Step{Host: h.Host, Component: node.Driver, Pass: pass}.Converge(h.t.Context())
}

// entry returns the driver's step as the record has it.
func (h testHost) entry() hostrecord.Step {
	h.t.Helper()
	record, err := hostrecord.Read(h.Root)
	if err != nil {
		h.t.Fatal(err)
	}
	return record.Steps[node.Driver]
}
