package settings

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// compareConfig takes the differences of the workloads as others.
func compareConfig(live map[kinds.ID]*kube.Object, rendered []*kube.Object, others []Difference) []Difference {
	var all []Difference
	for _, now := range rendered {
		id, component := kinds.IDOf(now), stack.ComponentOf(now)
		was := predecessorOf(now, live)
		if was == nil || id.GroupKind() != kinds.ConfigMap || component == node.Agent {
			continue
		}
		// The plugin is named after the image that holds it.
		newImage := slices.ContainsFunc(others, func(d Difference) bool { return d.Component == component && d.Kind == Image })
		for _, d := range compareData(ConfigData(was), ConfigData(now)) {
			d.Component, d.Pool, d.From, d.To = component, now.GetLabels()[node.LabelPool], kinds.IDOf(was), id
			if d.Kind != PluginName || !newImage {
				all = append(all, d)
			}
		}
	}
	return all
}

// predecessorOf returns the live form of a rendered object, or nil. An earlier stack has one ConfigMap where each pool now gets a copy.
func predecessorOf(rendered *kube.Object, live map[kinds.ID]*kube.Object) *kube.Object {
	id := kinds.IDOf(rendered)
	if own := live[id]; own != nil {
		return own
	}
	id.Name = strings.TrimSuffix(id.Name, "-"+rendered.GetLabels()[node.LabelPool])
	if shared := live[id]; shared != nil && !stack.Generated(shared) {
		return shared
	}
	return nil
}

// ConfigData returns a ConfigMap's text.
func ConfigData(configMap *kube.Object) map[string]string {
	data, _, _ := unstructured.NestedStringMap(configMap.Object, "data") // Absent is empty.
	return data
}

func compareData(live, rendered map[string]string) []Difference {
	var differences []Difference
	for _, d := range hidden(lost(ConfigKey, fromMap(live), fromMap(rendered))) {
		was, errWas := ReadScheduler(live[d.Name])
		now, errNow := ReadScheduler(rendered[d.Name])
		switch {
		case d.Name == ascend.SchedulerConfigKey && errWas == nil && errNow == nil:
			differences = append(differences, compareScheduler(was, now)...)
		case !sameDocument(live[d.Name], rendered[d.Name]):
			differences = append(differences, d)
		}
	}
	return differences
}

// sameDocument says whether two files are the same mapping in YAML or JSON, however they are laid out.
func sameDocument(a, b string) bool {
	first, errA := yaml.YAMLToJSON([]byte(a))
	second, errB := yaml.YAMLToJSON([]byte(b))
	return errA == nil && errB == nil && first[0] == '{' && string(first) == string(second)
}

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
			if delete(plugin, "name"); !slices.Contains(order, name) {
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

// Argument returns one of the NPU plugin's init-params, or "".
func (s *Scheduler) Argument(name string) string { return s.arguments[name] }

// Has reports whether a tier lists a plugin.
func (s *Scheduler) Has(plugin string) bool { return slices.Contains(s.plugins, plugin) }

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
