package stack

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
)

func TestDiffersTellsAnEditFromWhatTheServerAdds(t *testing.T) {
	for name, c := range map[string]struct{ rendered, live, want string }{
		"a default":           {`spec: {a: 1}`, `spec: {a: 1, dnsPolicy: ClusterFirst}`, ""},
		"dropped zero values": {`spec: {hostPID: false, value: "", items: [], more: {}}`, `spec: {}`, ""},
		"a respelt quantity":  {`spec: {resources: {limits: {cpu: 1000m}}}`, `spec: {resources: {limits: {cpu: "1"}}}`, ""},
		"another quantity": {`spec: {resources: {limits: {cpu: 1000m}}}`, `spec: {resources: {limits: {cpu: "2"}}}`,
			"spec.resources.limits.cpu"},
		"text like a quantity": {`data: {a: 1000m}`, `data: {a: "1"}`, "data.a"},
		"an added container":   {`spec: {containers: [{name: a}]}`, `spec: {containers: [{name: a}, {name: b}]}`, "spec.containers"},
		"another image":        {`spec: {containers: [{image: a}]}`, `spec: {containers: [{image: b}]}`, "spec.containers[0].image"},
		"an added selector":    {`spec: {nodeSelector: {a: b}}`, `spec: {nodeSelector: {a: b, c: d}}`, "spec.nodeSelector"},
		"a removed field":      {`spec: {hostPID: true}`, `spec: {}`, "spec.hostPID"},
	} {
		var rendered, live kube.Object
		for text, into := range map[string]*kube.Object{c.rendered: &rendered, c.live: &live} {
			if err := yaml.Unmarshal([]byte(text), &into.Object); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
		if got := Differs(&rendered, &live); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
