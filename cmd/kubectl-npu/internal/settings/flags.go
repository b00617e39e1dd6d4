package settings

import (
	"slices"
	"strings"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/internal/ascend"
)

// observing are the flags with which the rendered stack only opens a port, for a probe or for metrics.
var observing = []string{"enable-healthz", "healthz-address", "enable-metrics"}

// engineSockets are the exporter's flags whose default depends on its containerMode.
var engineSockets = []string{"containerd", "endpoint"}

// PackageFlag is the one flag that the renderer repeats. A Difference has its values a line each.
const PackageFlag = "package"

func compareCommandLines(pair Pair) []Difference {
	was, now := commandLine(pair.Live), commandLine(pair.Rendered)
	whole := Difference{Kind: Command, Was: shown(strings.Join(was, " ")), Now: strings.Join(now, " ")}
	if pair.replacesSetUp() && !slices.Equal(was, now) {
		whole.Was, whole.Verdict = unshown, Replaced
		return []Difference{whole}
	}
	live, liveErr := fn.InvocationOf(pair.Live.Component(), *pair.Live.Main)
	rendered, renderedErr := fn.InvocationOf(pair.Rendered.Component(), *pair.Rendered.Main)
	byFlags := liveErr == nil && renderedErr == nil && !repeatsFlag(live) && !pair.hasCommandSpec(live, rendered)
	switch {
	case byFlags:
		return append(compareGivenFlags(live, rendered), compareAbsentFlags(live, rendered, pair.Live)...)
	case slices.Equal(was, now):
		return nil
	}
	return []Difference{whole}
}

func commandLine(s *Side) []string { return slices.Concat(s.Main.Command, s.Main.Args) }

func lastValue(invocation fn.Invocation, name string) (value string, given bool) {
	var values []string
	for _, flag := range invocation.Flags {
		if flag.Name == name {
			values = append(values, flag.Value)
		}
	}
	if name == PackageFlag || len(values) == 0 {
		return strings.Join(values, "\n"), len(values) > 0
	}
	return values[len(values)-1], true
}

// repeatsFlag says whether a flag has several values, all of which a program may read.
func repeatsFlag(invocation fn.Invocation) bool {
	return slices.ContainsFunc(invocation.Flags, func(flag fn.FlagValue) bool {
		last, _ := lastValue(invocation, flag.Name)
		return flag.Name != PackageFlag && flag.Value != last
	})
}

// hasCommandSpec says whether we rendered the live command line from a commandSpec, which the rendered one lacks.
func (p Pair) hasCommandSpec(live, rendered fn.Invocation) bool {
	if !p.Live.IsOurs() {
		return false
	}
	dropsFlag := slices.ContainsFunc(rendered.Flags, func(flag fn.FlagValue) bool {
		_, given := lastValue(live, flag.Name)
		return !given
	})
	hasLogVariables := p.Live.Env(ascend.LogLevelVariable) != nil && p.Rendered.Env(ascend.LogLevelVariable) == nil
	otherSpelling := slices.ContainsFunc(p.Live.Main.Args, func(arg string) bool { return !strings.Contains(arg, "=") })
	return dropsFlag || hasLogVariables || otherSpelling || !slices.Equal(p.Live.Main.Command, p.Rendered.Main.Command)
}

func compareGivenFlags(live, rendered fn.Invocation) []Difference {
	var differences []Difference
	for _, flag := range live.Flags {
		was, _ := lastValue(live, flag.Name)
		now, given := lastValue(rendered, flag.Name)
		kept := given && live.Same(flag.Name, was, now)
		if kept || slices.ContainsFunc(differences, func(d Difference) bool { return d.Name == flag.Name }) {
			continue
		}
		d := Difference{Kind: Flag, Name: flag.Name, Was: shown(was), Value: was}
		if given {
			d.Now = shown(now)
		}
		differences = append(differences, d)
	}
	return differences
}

// compareAbsentFlags finds the rendered flags that the live program runs without. Leaving one out is a
// setting too, if its default is another value.
func compareAbsentFlags(live, rendered fn.Invocation, side *Side) []Difference {
	var differences []Difference
	for _, flag := range rendered.Flags {
		if _, given := lastValue(live, flag.Name); given {
			continue
		}
		byDefault := live.Default(flag.Name)
		known := byDefault != "" && !slices.Contains(observing, flag.Name)
		if slices.Contains(engineSockets, flag.Name) && live.Default("containerMode") != "" {
			known = side.Flag("containerMode") != "containerd"
		}
		switch {
		case !known:
			differences = append(differences, Difference{Kind: Flag, Name: flag.Name, Now: shown(flag.Value), Verdict: Added})
		case !live.Same(flag.Name, byDefault, flag.Value):
			differences = append(differences,
				Difference{Kind: Flag, Name: flag.Name, Was: "its default " + shown(byDefault), Now: shown(flag.Value), Value: byDefault})
		}
	}
	return differences
}
