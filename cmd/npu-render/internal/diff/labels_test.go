package diff

import (
	"fmt"
	"strings"
	"testing"
)

func TestALabelThatJobsMayUseNeverGoesUnannounced(t *testing.T) {
	config := func(nodeLabels bool, pools string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: npu-agent}, data: {config.yaml: '{nodeLabels: %t, pools: [%s]}'}}",
			nodeLabels, pools)
	}
	const legacy = "{name: default, legacyLabels: true, managed: [nodeD]}"
	const typed = ", {name: a, chip: 910B, legacyLabels: true, managed: [nodeD], acceleratorType: mine}"
	const all = "openfuyao.com/npu.present, openfuyao.com/container.runtime, workerselector, accelerator, accelerator-type, " +
		"host-arch, nodeDEnable, server-usage"
	for name, c := range map[string]struct{ before, after, want string }{
		"a newer release": {
			config(true, legacy), config(true, "{name: default, managed: [nodeD]}"), "nodeDEnable, server-usage no longer written in pool default",
		},
		"NodeD off":  {config(true, legacy), config(true, "{name: default, legacyLabels: true}"), "nodeDEnable removed in pool default"},
		"labels off": {config(true, legacy), config(false, legacy), all + " no longer written in pool default"},
		"no agent":   {config(true, legacy), "", all + ", npu.openfuyao.com/pool no longer written in pool default"},
		"default off": {
			config(true, legacy),
			strings.Replace(config(true, legacy), "{config.yaml", "{settings.yaml: 'pools: {default: {disabled: true}}', config.yaml", 1),
			"npu.openfuyao.com/pool removed in pool default",
		},
		"another type": {config(true, legacy+typed), config(true, legacy+strings.Replace(typed, "mine", "new", 1)), "from mine to new in pool a"},
		"a pool that goes": {
			config(true, legacy+typed), config(true, legacy), "accelerator-type from mine to what the hardware gives in pool default (nodes from a)",
		},
	} {
		if text := compare(t, c.before, c.after).Text(false); !strings.Contains(text, "Node labels") || !strings.Contains(text, c.want) {
			t.Errorf("%s: want %q in:\n%s", name, c.want, text)
		}
	}
	same(t, []LabelChange{}, compare(t, config(false, legacy), config(true, legacy)).Labels)
	same(t, []LabelChange{}, compare(t, config(true, "{name: default}"), config(true, legacy)).Labels)
}
