package released

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// renderAll renders each policy in testdata/released. Between them they must have every component.
func renderAll(t *testing.T) (results []fn.Result) {
	rendered := map[catalog.Name]bool{}
	for _, file := range testtool.Value(filepath.Glob(testtool.Root(t, "testdata", "released", "*.yaml")))(t) {
		result := fn.Render(policy.Decode(file, []byte(testtool.ReadFile(t, file))), nil)
		if result.Findings.HasErrors() {
			t.Fatalf("a released policy no longer renders: %v", result.Findings)
		}
		for _, o := range result.Objects {
			rendered[o.Component] = true
		}
		results = append(results, result)
	}
	for _, component := range catalog.All() {
		if !rendered[component.Name] {
			t.Errorf("no policy in testdata/released renders %s, so nothing guards its names", component.Name)
		}
	}
	return results
}

// A live workload cannot change its selector, a renamed object is pruned, and a pool
// whose hash changes shows as drifted. Users' routes and silences name the alerts.
func TestRenderedNamesSelectorsAlertsAndPoolHashesStay(t *testing.T) {
	var now []string
	for _, result := range renderAll(t) {
		for _, o := range result.Objects {
			line := o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
			switch o.Kind {
			case "DaemonSet", "Deployment":
				var workload appsv1.DaemonSet
				testtool.Must(t, yaml.Unmarshal(o.YAML, &workload))
				line += " selects " + labels.Set(workload.Spec.Selector.MatchLabels).String()
			case "PrometheusRule":
				for _, match := range alertName.FindAllSubmatch(o.YAML, -1) {
					now = append(now, "alert "+string(match[1]))
				}
			}
			now = append(now, line)
		}
		for _, pool := range result.Agent.Pools {
			now = append(now, fmt.Sprintf("pool %s hashes to %s", pool.Name, pool.Hash))
		}
	}
	keeps(t, "identities.txt", now)
}

var alertName = regexp.MustCompile(`(?m)^[ -]+alert: (\w+)$`)
