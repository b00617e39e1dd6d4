package schema

import (
	"strings"
	"testing"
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
		text, err := Explain(topic)
		if head, help, _ := strings.Cut(text, "\n\n"); err != nil || head != want || help == "" {
			t.Errorf("%q gives %v and:\n%s\nwant help under %q", topic, err, text, want)
		}
	}
}

func TestExplainListsTheFieldsOfASection(t *testing.T) {
	text, err := Explain("ociRuntime")
	if want := "\n  restart  string; idle, always, never; default idle\n      restart says when"; err != nil || !strings.Contains(text, want) {
		t.Errorf("got %v and:\n%s", err, text)
	}
}

func TestExplainSuggestsTheNearestField(t *testing.T) {
	for topic, want := range map[string]string{
		"driver.vrsn":      `spec.driver has no field "vrsn"; the nearest is "version"`,
		"driver.version.x": "spec.driver.version has no fields of its own",
	} {
		if _, err := Explain(topic); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
