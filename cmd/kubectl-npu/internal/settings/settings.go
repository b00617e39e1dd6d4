// Package settings compares a running stack with a rendered one, setting by setting.
// adopt shows the differences, and export changes a policy until none is left.
package settings

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Kind is a kind of setting, in the words that a plan uses.
type Kind string

// The kinds. A Difference's Name is the container's for an image and a pull policy, and the path for a mount.
const (
	Image           Kind = "image of"
	PullPolicy      Kind = "pull policy of"
	PullSecret      Kind = "pull secret"
	Command         Kind = "command line"
	Flag            Kind = "flag"
	Env             Kind = "variable"
	SearchPath      Kind = "addition to"
	Request         Kind = "request for"
	Limit           Kind = "limit on"
	Mount           Kind = "mount at"
	LivenessProbe   Kind = "liveness probe"
	ReadinessProbe  Kind = "readiness probe"
	Security        Kind = "security context:"
	ContainerField  Kind = "container field"
	Sidecar         Kind = "container"
	InitContainer   Kind = "init container"
	NodeSelector    Kind = "node selector"
	Toleration      Kind = "toleration"
	Affinity        Kind = "affinity"
	PriorityClass   Kind = "priority class"
	GracePeriod     Kind = "grace period"
	PodLabel        Kind = "pod label"
	PodAnnotation   Kind = "pod annotation"
	PodField        Kind = "pod field"
	UpdateStrategy  Kind = "update strategy"
	Replicas        Kind = "number of replicas"
	ConfigKey       Kind = "key"
	SchedulerConfig Kind = "scheduler's"
	PluginName      Kind = "name of the NPU plugin"
	Argument        Kind = "argument"
)

// Verdict says what a Difference means to a user who adopts.
type Verdict int

// The verdicts.
const (
	// Lost is a setting of the running stack that the rendered one lacks or overrides.
	Lost Verdict = iota
	// Downgrade is an image of an older release.
	Downgrade
	// Upgrade is an image of a newer release, from the same repository.
	Upgrade
	// Replaced is something that the rendered stack does in its own way, such as preparing a log directory.
	Replaced
	// Added is a setting that only the rendered stack has.
	Added
)

// Difference is one setting in which the two stacks differ.
type Difference struct {
	// Pair is zero for a ConfigMap's setting.
	Pair
	Component node.Component
	// Pool is "" for an object that is no pool's own.
	Pool string
	// From is the live object, and To the rendered one.
	From, To kinds.ID

	Kind Kind
	Name string
	// Was and Now are for people, and "" where the setting is absent.
	Was, Now string
	// Value is the live value of a setting that is plain text, such as a flag or a file.
	Value   string
	Verdict Verdict
}

func (d Difference) String() string { return Describe([]Difference{d})[0] }

// Describe has a line for each change, which names the pools that it is made in.
func Describe(differences []Difference) []string {
	type line struct {
		object kinds.ID
		change string
	}
	var order []line
	pools := map[line][]string{}
	for _, d := range differences {
		l := line{d.From, d.change()}
		if pools[l] == nil {
			order = append(order, l)
		}
		pools[l] = append(pools[l], cmp.Or(d.Pool, node.DefaultPool))
	}
	lines := make([]string, len(order))
	for i, l := range order {
		lines[i] = l.object.String() + ": " + l.change
		switch in := pools[l]; {
		case len(in) > 1:
			lines[i] += " (pools " + strings.Join(in, ", ") + ")"
		case in[0] != node.DefaultPool:
			lines[i] += " (pool " + in[0] + ")"
		}
	}
	return lines
}

func (d Difference) change() string {
	setting := strings.TrimSpace(string(d.Kind) + " " + d.Name)
	switch {
	case d.Was == unshown && d.Verdict == Replaced:
		return setting + " is replaced"
	case d.Was == unshown && d.Now == "":
		return setting + " is dropped"
	case d.Was == unshown:
		return setting + " changes"
	case d.Now == "":
		return fmt.Sprintf("%s (%s) is dropped", setting, d.Was)
	case d.Was == "":
		return fmt.Sprintf("%s (%s) is added", setting, d.Now)
	}
	return fmt.Sprintf("%s changes from %s to %s", setting, d.Was, d.Now)
}

// unshown stands for a value that is too long for a line, may be a secret, or is in the setting's name.
const unshown = "..."

// Compare lists the differences of each pair, and of each rendered ConfigMap from the live one of its name.
func Compare(pairs []Pair, live map[kinds.ID]*kube.Object, rendered []*kube.Object) []Difference {
	var all []Difference
	for _, pair := range pairs {
		for _, compare := range []func(Pair) []Difference{
			compareImages, compareCommandLines, compareEnv, compareResources, compareMounts, compareContainer,
			compareOtherContainers, comparePlacement, comparePod, compareRollout,
		} {
			for _, d := range compare(pair) {
				d.Pair, d.Component, d.Pool = pair, pair.Rendered.Component(), pair.Rendered.Pool()
				d.From, d.To = pair.Live.ID(), pair.Rendered.ID()
				all = append(all, d)
			}
		}
	}
	return append(all, compareConfig(live, rendered, all)...)
}

// With returns the differences that have a verdict.
func With(verdict Verdict, differences []Difference) []Difference {
	return slices.DeleteFunc(slices.Clone(differences), func(d Difference) bool { return d.Verdict != verdict })
}

// setting is a name and a value, spelt so that equal settings have equal text.
type setting struct{ name, text string }

// lost returns the live settings that the rendered ones do not repeat, in their order.
func lost(kind Kind, live, rendered []setting) []Difference {
	var differences []Difference
	for _, was := range live {
		if slices.Contains(rendered, was) {
			continue
		}
		d := Difference{Kind: kind, Name: was.name, Was: shown(was.text), Value: was.text}
		if i := slices.IndexFunc(rendered, func(now setting) bool { return now.name == was.name }); i >= 0 {
			d.Now = shown(rendered[i].text)
		}
		differences = append(differences, d)
	}
	return differences
}

// lostIn is lost for the settings that one function reads from either side.
func lostIn(kind Kind, pair Pair, read func(*Side) []setting) []Difference {
	return lost(kind, read(pair.Live), read(pair.Rendered))
}

func shown(text string) string {
	if text == "" {
		return `""`
	}
	return text
}

// hidden keeps the values of differences out of what is printed.
func hidden(differences []Difference) []Difference {
	for i := range differences {
		differences[i].Was = unshown
	}
	return differences
}

func judged(verdict Verdict, differences []Difference) []Difference {
	for i := range differences {
		differences[i].Verdict = verdict
	}
	return differences
}

func fromMap(values map[string]string) []setting {
	var settings []setting
	for _, name := range slices.Sorted(maps.Keys(values)) {
		settings = append(settings, setting{name, values[name]})
	}
	return settings
}

// optional is the one setting that a field holds, or none if the field is unset.
func optional[T comparable](name string, value T) []setting {
	var unset T
	if value == unset {
		return nil
	}
	return []setting{{name, strings.Trim(asJSON(value), `"`)}}
}

func asJSON[T any](value T) string {
	text, _ := json.Marshal(value) // Kubernetes' types cannot fail.
	return string(text)
}

// otherFields returns a struct's fields as JSON, except for the named ones.
func otherFields[T any](value T, except ...string) []setting {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal([]byte(asJSON(value)), &fields) // It was JSON a moment ago.
	var settings []setting
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(except, name) {
			settings = append(settings, setting{name, string(fields[name])})
		}
	}
	return settings
}
