package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// Scheduler is the settings in volcano-scheduler.conf.
type Scheduler struct {
	// NPUPlugins are the names under which the NPU plugin is listed.
	NPUPlugins []string

	text string
	// plugins names all that are listed.
	plugins []string
	// arguments are the NPU plugin's, and rest is everything else.
	arguments map[string]string
	rest      []setting
}

// ReadScheduler reads volcano-scheduler.conf.
func ReadScheduler(text string) (*Scheduler, error) {
	type entry = map[string]json.RawMessage
	var file struct {
		Actions string `json:"actions"`
		Tiers   []struct {
			Plugins []entry `json:"plugins"`
		} `json:"tiers"`
		Configurations []struct {
			Name      string `json:"name"`
			Arguments entry  `json:"arguments"`
		} `json:"configurations"`
		Metrics json.RawMessage `json:"metrics"`
	}
	if err := yaml.Unmarshal([]byte(text), &file); err != nil {
		return nil, err
	}
	s := &Scheduler{text: text, arguments: map[string]string{}}
	s.rest = slices.Concat(optional("actions", strings.Join(strings.Fields(file.Actions), "")), optional("metrics", string(file.Metrics)))
	var order []string
	for i, tier := range file.Tiers {
		for _, plugin := range tier.Plugins {
			name := plainText(plugin["name"])
			s.plugins = append(s.plugins, name)
			if strings.HasPrefix(name, ascend.SchedulerPluginPrefix) {
				s.NPUPlugins, name = append(s.NPUPlugins, name), ascend.SchedulerPluginPrefix
			}
			delete(plugin, "name")
			if !slices.Contains(order, name) {
				order = append(order, name)
				s.rest = append(s.rest, setting{"plugin " + name, fmt.Sprintf("tier %d %s", i+1, asJSON(plugin))})
			}
		}
	}
	s.rest = append(s.rest, optional("order of plugins", strings.Join(order, ","))...)
	for _, configuration := range file.Configurations {
		if configuration.Name != ascend.SchedulerParams {
			s.rest = append(s.rest, setting{"configuration " + configuration.Name, asJSON(configuration.Arguments)})
			continue
		}
		for name, value := range configuration.Arguments {
			s.arguments[name] = plainText(value)
		}
	}
	return s, nil
}

// Argument returns one of the NPU plugin's init-params, or "". A nil Scheduler has none.
func (s *Scheduler) Argument(name string) string { return cmp.Or(s, &Scheduler{}).arguments[name] }

// Has reports whether a tier lists a plugin. A nil Scheduler has none.
func (s *Scheduler) Has(plugin string) bool { return s != nil && slices.Contains(s.plugins, plugin) }

// CutsDynamicSlices reports whether the NPU plugin takes jobs that ask for cores.
func (s *Scheduler) CutsDynamicSlices() bool { return s.Argument(sharing.PresetFlag) == "false" }

// plainText returns a JSON string's text, and any other value as it is written.
func plainText(value json.RawMessage) string {
	text := string(value)
	_ = json.Unmarshal(value, &text) // It leaves text alone if the value is no string.
	return text
}

func compareScheduler(was, now *Scheduler) []Difference {
	differences := lost(SchedulerConfig, was.rest, now.rest)
	for i := range differences {
		differences[i].Value = was.text
	}
	differences = append(differences, lost(Argument, fromMap(was.arguments), fromMap(now.arguments))...)
	for _, argument := range fromMap(now.arguments) {
		if _, had := was.arguments[argument.name]; !had {
			differences = append(differences, Difference{Kind: Argument, Name: argument.name, Now: shown(argument.text), Verdict: Added})
		}
	}
	listed := func(name string) bool { return slices.Contains(now.NPUPlugins, name) }
	if len(was.NPUPlugins) > 0 && !slices.ContainsFunc(was.NPUPlugins, listed) {
		differences = append(differences, Difference{
			Kind: PluginName, Was: strings.Join(was.NPUPlugins, " or "), Now: strings.Join(now.NPUPlugins, " or "), Value: was.NPUPlugins[0],
		})
	}
	return differences
}
