// Package podflag reads a flag from the command lines of a rendered pod.
package podflag

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// Value returns the last value that a pod's containers give a flag, with one dash or
// two, after "=" or as the next word. It is "" if the flag is absent.
func Value(pod *corev1.PodSpec, flag string) string {
	line, last := words(pod), ""
	for i, word := range line {
		value, joined, found := cutFlag(word, flag)
		if found && !joined && i+1 < len(line) {
			value = line[i+1]
		}
		if found {
			last = value
		}
	}
	return last
}

// Bool returns a switch as Go's flag package reads it: on if it stands alone, and never from the next word.
func Bool(pod *corev1.PodSpec, flag string, byDefault bool) bool {
	last := byDefault
	for _, word := range words(pod) {
		if value, joined, found := cutFlag(word, flag); found {
			on, _ := strconv.ParseBool(value)
			last = on || !joined
		}
	}
	return last
}

// PluginFlags reads how a device plugin's pod offers the cards.
func PluginFlags(pod *corev1.PodSpec) sharing.PluginFlags {
	flags := sharing.ReadPluginFlags(func(flag string) string { return Value(pod, flag) })
	flags.Dynamic, flags.Mixed = !Bool(pod, sharing.PresetFlag, true), Bool(pod, sharing.MixedFlag, false)
	return flags
}

func cutFlag(word, flag string) (value string, joined, found bool) {
	name, value, joined := strings.Cut(word, "=")
	return value, joined, name == "-"+flag || name == "--"+flag
}

// words also splits a shell script, in which a commandSpec often calls the program.
func words(pod *corev1.PodSpec) []string {
	var line []string
	for _, container := range pod.Containers {
		line = slices.Concat(line, container.Command, container.Args)
	}
	unquoted := strings.NewReplacer(`"`, "", "'", "").Replace(strings.Join(line, " "))
	return strings.FieldsFunc(unquoted, func(r rune) bool { return unicode.IsSpace(r) || r == ';' })
}
