package servertest

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

// The admission plugins that are off refuse a pod for what its cluster lacks,
// which no policy shows.
var shared = testcluster.Shared{
	Options: testcluster.Options{
		Controllers:    []string{"daemonset-controller", "deployment-controller", "replicaset-controller", "garbage-collector-controller"},
		APIServerFlags: []string{"--disable-admission-plugins=Priority,RuntimeClass,ServiceAccount"},
	},
	Setup: func(ctx context.Context, c *testcluster.Cluster) error {
		_, err := c.AddNode(ctx, testcluster.Node{Name: "npu", Labels: map[string]string{"npu.openfuyao.com/pool": "default"}})
		return err
	},
}

func TestMain(m *testing.M) { os.Exit(shared.Run(m)) }

func render(text []byte) fn.Result { return fn.Render(policy.Decode("policy.yaml", text), nil) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func errorsOf(result fn.Result) policy.Findings {
	return slices.DeleteFunc(result.Findings, func(f policy.Finding) bool { return f.Severity != policy.Error })
}
