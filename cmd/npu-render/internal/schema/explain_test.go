package schema

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/internal/glossary"
	"github.com/npu-render/npu-render/internal/catalog"
)

func TestExplainFindsAFieldHoweverItsPathIsWritten(t *testing.T) {
	for topic, want := range map[string]string{
		"":                                       "spec  object; required",
		"kind":                                   "kind  string; NPUClusterPolicy; required",
		"spec.nodeD.pollInterval":                "spec.nodeD.pollInterval  integer; 60 to 600; default 60",
		"NODED.pollinterval":                     "spec.nodeD.pollInterval  integer; 60 to 600; default 60",
		"spec.pools[2].nodeD.pollInterval":       "spec.pools.nodeD.pollInterval  integer; 60 to 600",
		"agent.resources.limits[huawei.com/npu]": "spec.agent.resources.limits  map of quantity",
		"agent.tolerations.effect":               "spec.agent.tolerations.effect  string",
		"unknownflag":                            "UnknownFlag  error",
	} {
		text, err := Explain(topic, "")
		if head, help, _ := strings.Cut(text, "\n\n"); err != nil || head != want || help == "" {
			t.Errorf("%q gives %v and:\n%s\nwant help under %q", topic, err, text, want)
		}
	}
}

func TestExplainListsTheFieldsOfASection(t *testing.T) {
	text, err := Explain("ociRuntime", "")
	if want := "\n  restart  string; idle, always, never; default idle\n      restart says when"; err != nil || !strings.Contains(text, want) {
		t.Errorf("got %v and:\n%s", err, text)
	}
}

func TestExplainSuggestsTheNearestField(t *testing.T) {
	for topic, want := range map[string]string{
		"driver.vrsn":      `spec.driver has no field "vrsn"; the nearest is "version"`,
		"DevicesMising":    `there is no field or code "DevicesMising"; the nearest code is "DevicesMissing"`,
		"driver.version.x": "spec.driver.version has no fields of its own",
	} {
		if _, err := Explain(topic, ""); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestExplainKnowsEveryReasonStateAndProblem(t *testing.T) {
	for _, group := range glossary.Groups() {
		for _, entry := range group.Entries {
			text := strings.Join(strings.Fields(explainCode(entry.Name)), " ")
			if !strings.Contains(text, entry.Name+" "+group.Kind+" Meaning: "+entry.Meaning) || !strings.Contains(text, entry.Next) {
				t.Errorf("%s gives:\n%s", entry.Name, text)
			}
		}
	}
	text, err := Explain("failed", "")
	if err != nil || !strings.Contains(text, "failed  component state") || !strings.Contains(text, "Failed  set-up state") {
		t.Errorf("a name with two meanings gives %v and:\n%s", err, text)
	}
}

func TestExplainListsTheFlagsOfARelease(t *testing.T) {
	for _, c := range []struct{ topic, release, has, lacks string }{
		{"devicePlugin.flags", "", "useAscendDocker true or false", "softShareDevConfigDir"},
		{"pools[0].deviceplugin.flags", "v26.1.0", "hotReset one of -1, 0, 2", "useAscendDocker"},
		{"vcscheduler.flags", "v26.1.0", "Flags of vc-scheduler v1.9.0", "enable-pprof"},
		{"vcscheduler.flags", "v1.12.2", "enable-pprof true or false", "v1.9.0"},
		{"agent.flags", "", "Flags of npu-agent config", "v7.3.0"},
		{"driver.flags", "v26.1.0", "Flags of npu-setup approval-file", "v26.1.0"},
		{"devicePlugin.flags", "v1.12.0", "not a known release; those are v6.0.0", "Flags of"},
		{"devicePlugin.flags", "latest", "not a known release", "Flags of"},
		{"driver.version", "v26.1.0", "--release is for a section's flags", "spec.driver"},
	} {
		text, err := Explain(c.topic, c.release)
		if err != nil {
			text += err.Error()
		}
		if text = strings.Join(strings.Fields(text), " "); !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("%s for %q gives:\n%s", c.topic, c.release, text)
		}
	}
}

func TestEverySectionWithFlagsHasThemListed(t *testing.T) {
	for _, component := range catalog.All() {
		if component.OnlyInPools {
			continue
		}
		section, err := Explain(string(component.Name), "")
		if err != nil {
			t.Fatal(err)
		}
		text, err := Explain(string(component.Name)+".flags", "")
		if strings.Contains(section, "\n  flags  ") && !strings.Contains(text, "\nFlags of ") {
			t.Errorf("%s gives %v and:\n%s", component.Name, err, text)
		}
	}
}
