package stack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/test/rig/promrig"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

type alertRule struct {
	Alert, For          string
	Labels, Annotations map[string]string
}

// renderedRules writes each rendered PrometheusRule as a file of rules.
func renderedRules(t *testing.T) (files []string, rules []alertRule) {
	stream := render(t, "driver: {managed: false}, agent: {prometheusRule: {enabled: true}}, exporter: {prometheusRule: {enabled: true}}")
	for document := range bytes.SplitSeq(stream, []byte("\n---\n")) {
		if !bytes.Contains(document, []byte("\nkind: PrometheusRule\n")) {
			continue
		}
		var object struct{ Spec json.RawMessage }
		testtool.Must(t, yaml.Unmarshal(document, &object))
		files = append(files, promrig.WriteJSON(t, filepath.Join(t.TempDir(), "rules"), object.Spec))
		var spec struct{ Groups []struct{ Rules []alertRule } }
		testtool.Must(t, json.Unmarshal(object.Spec, &spec))
		for _, group := range spec.Groups {
			rules = append(rules, group.Rules...)
		}
	}
	if len(files) != 2 {
		t.Fatalf("%d sets of rules are rendered, want the agent's and the exporter's", len(files))
	}
	return files, rules
}

// The types of promtool's test file.
type (
	promtoolFile struct {
		RuleFiles []string        `json:"rule_files"`
		Interval  string          `json:"evaluation_interval"`
		Tests     []promtoolGroup `json:"tests"`
	}
	promtoolGroup struct {
		Name     string      `json:"name"`
		Interval string      `json:"interval"`
		Series   []series    `json:"input_series"`
		Checks   []alertTest `json:"alert_rule_test"`
	}
	// series has a value for each minute, in promtool's notation: "1x4" is five ones, and "_" no sample.
	series struct {
		Name   string `json:"series"`
		Values string `json:"values"`
	}
	alertTest struct {
		At     string          `json:"eval_time"`
		Alert  string          `json:"alertname"`
		Firing []expectedAlert `json:"exp_alerts"`
	}
	expectedAlert struct {
		Labels      map[string]string `json:"exp_labels"`
		Annotations map[string]string `json:"exp_annotations"`
	}
)

// story is what the series of one node do, and every alert that fires at some of its minutes.
type story struct {
	name   string
	series []series
	firing map[int][]alert
}

type alert struct {
	name string
	// labels are written as "a=b c=d". The node's and the rule's own are added.
	labels string
	// summary is checked where it holds more than the values of labels.
	summary string
}

func (a alert) expected(rule alertRule) expectedAlert {
	want := expectedAlert{Labels: maps.Clone(rule.Labels), Annotations: map[string]string{}}
	var fields []string
	for pair := range strings.FieldsSeq("node=n " + a.labels) {
		key, value, _ := strings.Cut(pair, "=")
		want.Labels[key], fields = value, append(fields, "{{ $labels."+key+" }}", value)
	}
	// A text that names any other label is left with its braces, and fails.
	for key, text := range rule.Annotations {
		want.Annotations[key] = strings.NewReplacer(fields...).Replace(text)
	}
	if a.summary != "" {
		want.Annotations["summary"] = a.summary
	}
	return want
}

// checks asks about every rule at each of the story's minutes, so that any other alert fails it.
func (s story) checks(rules []alertRule) (checks []alertTest) {
	for _, minute := range slices.Sorted(maps.Keys(s.firing)) {
		for _, rule := range rules {
			check := alertTest{At: fmt.Sprint(minute, "m"), Alert: rule.Alert}
			for _, a := range s.firing[minute] {
				if a.name == rule.Alert {
					check.Firing = append(check.Firing, a.expected(rule))
				}
			}
			checks = append(checks, check)
		}
	}
	return checks
}

func TestEachAlertFiresWhenItIsTrueAndOnlyThen(t *testing.T) {
	promtool := testtool.Require(t, "promtool")
	files, rules := renderedRules(t)
	output(t, exec.Command(promtool, append([]string{"check", "rules", "--lint-fatal"}, files...)...), "")

	fired := map[string]bool{}
	for interval, stories := range map[string][]story{
		"1m": slices.Concat(agentStories(), cardStories(), linkStories(), memoryStories()),
		"1h": dayLongStories(),
	} {
		file := promtoolFile{RuleFiles: files, Interval: interval}
		for _, s := range stories {
			file.Tests = append(file.Tests, promtoolGroup{s.name, "1m", s.series, s.checks(rules)})
			for _, a := range slices.Concat(slices.Collect(maps.Values(s.firing))...) {
				fired[a.name] = true
			}
		}
		tests := promrig.WriteJSON(t, filepath.Join(t.TempDir(), "tests"), file)
		if report, err := exec.Command(promtool, "test", "rules", tests).CombinedOutput(); err != nil {
			t.Errorf("promtool: %v\n%s", err, report)
		}
	}
	for _, rule := range rules {
		if !fired[rule.Alert] {
			t.Errorf("no story fires %s", rule.Alert)
		}
		delete(fired, rule.Alert)
	}
	if len(fired) > 0 {
		t.Errorf("these alerts have no rule: %v", slices.Sorted(maps.Keys(fired)))
	}
}

func TestTheReferenceListsEachAlertWithItsWaitAndSeverity(t *testing.T) {
	page := testtool.ReadFile(t, testtool.Root(t, "docs", "reference", "metrics-and-alerts.md"))
	_, rules := renderedRules(t)
	for _, rule := range rules {
		row := fmt.Sprintf("\n| `%s` | %s | %s |", rule.Alert, rule.Labels["severity"], cmp.Or(rule.For, "none"))
		if !strings.Contains(page, row) {
			t.Errorf("no row starts with %q", row)
		}
	}
}
