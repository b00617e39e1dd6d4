package cli

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/initpolicy"
	"github.com/npu-render/npu-render/fn/node"
)

func TestAFirstPolicyWithAnAgentImagePassesStrictly(t *testing.T) {
	var choices []string
	for _, chip := range node.Chips() {
		choices = append(choices, "--chip "+string(chip))
	}
	for _, distribution := range initpolicy.Distributions() {
		choices = append(choices, "--distribution "+distribution)
	}
	for _, release := range strings.Fields("v6.0.0 v7.0.RC1 v7.1.RC1 v7.2.RC1 7.3.0 v7.3.1 v7.3.2 v26.0.0 v26.0.1 v26.1.0 v26.1.1") {
		choices = append(choices, "--kubernetes-version 1.28 --release "+release)
	}
	for _, choice := range choices {
		t.Run(choice, func(t *testing.T) {
			first := outcomeOf("", strings.Fields("init --agent-image registry.example.com:5000/npu-agent:v1 "+choice)...).expect(t, exit.OK)
			if got := outcomeOf(first.stdout, "render", "--strict", "-").expect(t, exit.OK); got.stderr+first.stderr != "" {
				t.Errorf("findings:\n%s", got.stderr)
			}
		})
	}
}

func TestAFirstPolicysPoolTakesNodesOfAnyChip(t *testing.T) {
	first := outcomeOf("", "init", "--chip", "910B").expect(t, exit.OK)
	rendered := outcomeOf(first.stdout, "render", "-").expect(t, exit.OK, "name: default")
	if strings.Contains(rendered.stdout, `chip: "910B"`) {
		t.Error("the agent is told to expect a 910B")
	}
}

func TestAFirstPolicyFitsItsHosts(t *testing.T) {
	outcomeOf("", "init").expect(t, exit.OK, `version: "25.5.0"`, `chip: "910B"`, "warning AgentImage")
	outcomeOf("", "init", "--distribution", "k0s").expect(t, exit.OK, "unix:///run/k0s/containerd.sock", "kubeletRoot: /var/lib/k0s/kubelet")
	outcomeOf("", "init", "--release", "v6.0.0").expect(t, exit.OK, "driver:\n    managed: false")
	outcomeOf("", "init", "--release", "v6.0.0", "--driver-version", "24.10").expect(t, exit.OK, `version: "24.10"`)
}

func TestInitPrintsNoPolicyForBadFlags(t *testing.T) {
	for want, args := range map[string][]string{
		"must be one of 910B":     {"--chip", "H100"},
		"not a known release":     {"--release", "9"},
		"not an image reference":  {"--agent-image", "a\"\n  namespace: b"},
		"spec.images.mirror":      {"--mirror", "https://a b"},
		"cannot install a driver": {"--distribution", "talos", "--driver-version", "25.5.0"},
	} {
		if got := outcomeOf("", append([]string{"init"}, args...)...).expect(t, exit.Usage, want); got.stdout != "" {
			t.Errorf("%v prints %s", args, got.stdout)
		}
	}
}

func TestAFirstPolicyIsOnTheNewestConfirmedReleaseAndItsNewestVolcano(t *testing.T) {
	first := outcomeOf("", "init", "--agent-image=registry.example.com/npu-agent:v1", "--kubernetes-version=1.32").
		expect(t, exit.OK, `release: "v26.1.1"`, `version: "1.12"`, "2027-02-03")
	outcomeOf(first.stdout, "render", "--strict", "-").
		expect(t, exit.OK, "vc-scheduler:v1.12.0-v26.1.1", "name: hypernodes.topology.volcano.sh", "kind: ValidatingAdmissionPolicy")
	if got := outcomeOf(first.stdout, "validate", "-").expect(t, exit.OK); got.stderr != "" {
		t.Errorf("findings:\n%s", got.stderr)
	}
	outcomeOf("", "init", "--release=v7.3.0").expect(t, exit.OK, `version: "1.9"`, "2026-12-30")
	outcomeOf("", "init", "--release=v26.2.0").expect(t, exit.OK, `version: "1.15"`, "ignoreWarnings: [UnconfirmedRelease]")
}

func TestAFirstPolicyForAKubernetesBeyondVolcanosTableSaysSoAndPassesStrictly(t *testing.T) {
	const beyond = "Volcano 1.12's table of Kubernetes versions ends at 1.32."
	first := outcomeOf("", "init", "--agent-image=registry.example.com/npu-agent:v1", "--kubernetes-version=1.34").
		expect(t, exit.OK, "note: "+beyond, "  # "+beyond+"\n")
	if strings.Contains(first.stderr, "warning ") {
		t.Errorf("init warns:\n%s", first.stderr)
	}
	outcomeOf(first.stdout, "render", "--strict", "-").expect(t, exit.OK, "kind: ValidatingAdmissionPolicy")
}

func TestAFirstPolicyForAKubernetesThatIsTooOldKeepsTheWarning(t *testing.T) {
	outcomeOf("", "init", "--kubernetes-version=1.22").expect(t, exit.OK, "warning KubernetesCompatibility")
}

func TestTheEndOfMaintenanceIsExplainedAndNoted(t *testing.T) {
	outcomeOf("", "explain", "release").expect(t, exit.OK, "v7.3.0    2026-12-30", "v26.1.1   2027-02-03", "unconfirmed")
	outcomeOf(quietPolicy, "validate", "--strict", "-").expect(t, exit.OK, "EndOfMaintenance", "v7.3.0 is 2026-12-30", "v26.1.1")
	if got := outcomeOf(quietPolicy, "render", "-").expect(t, exit.OK); got.stderr != "" {
		t.Errorf("render repeats the note:\n%s", got.stderr)
	}
}
