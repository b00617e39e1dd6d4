package fn_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff/lcs"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
)

// differences says how to get from the baseline to a result: which objects are
// removed, where others are added, and which values differ. An object that has moved
// is removed and added.
func differences(t *testing.T, baseline, result fn.Result) string {
	var out strings.Builder
	before, after := ids(baseline), ids(result)
	added := map[int]bool{}
	for _, edit := range lcs.DiffLines(before, after) {
		for _, name := range before[edit.Start:edit.End] {
			fmt.Fprintf(&out, "removed %s\n", name)
		}
		for i := edit.ReplStart; i < edit.ReplEnd; i++ {
			added[i] = true
		}
	}
	lastKept := "nothing"
	for i, o := range result.Objects {
		old, found := counterpart(baseline, o)
		switch {
		case added[i] && found:
			fmt.Fprintf(&out, "added %s after %s, against %s\n", id(o), lastKept, id(old))
		case added[i]:
			fmt.Fprintf(&out, "added %s after %s\n", id(o), lastKept)
		case string(old.YAML) != string(o.YAML):
			fmt.Fprintf(&out, "changed %s\n", id(o))
		}
		if string(old.YAML) != string(o.YAML) {
			out.WriteString(changedValues(values(t, old), values(t, o)))
		}
		if !added[i] {
			lastKept = id(o)
		}
	}
	return out.String()
}

func ids(result fn.Result) []string {
	var all []string
	for _, o := range result.Objects {
		all = append(all, id(o))
	}
	return all
}

// counterpart finds the baseline's object to compare with: the same one, or the one
// in another namespace, or the default pool's for a pool's own.
func counterpart(baseline fn.Result, o fn.Object) (fn.Object, bool) {
	if same, found := byID(baseline)[id(o)]; found {
		return same, true
	}
	for _, other := range baseline.Objects {
		samePurpose := o.Pool != "" || other.Name == o.Name
		if other.Kind == o.Kind && other.Component == o.Component && samePurpose {
			return other, true
		}
	}
	return fn.Object{}, false
}

// value is a scalar, an item of a list, or a line of a file in a ConfigMap. Items and
// lines have a position, such as "#2", which counts from 1.
type value struct{ path, position, text string }

// changedValues lists what to take out of before, and what to put in, to get after.
// Positions are shown but not compared, so that an insertion is one line.
func changedValues(before, after []value) string {
	keys := func(values []value) (all []string) {
		for _, v := range values {
			all = append(all, v.path+": "+v.text)
		}
		return all
	}
	var out strings.Builder
	write := func(sign string, values []value) {
		for _, v := range values {
			fmt.Fprintf(&out, "  %s %s%s: %s\n", sign, v.path, v.position, v.text)
		}
	}
	for _, edit := range lcs.DiffLines(keys(before), keys(after)) {
		write("-", before[edit.Start:edit.End])
		write("+", after[edit.ReplStart:edit.ReplEnd])
	}
	return out.String()
}

var configHash = regexp.MustCompile(`^(".{8}).*`)

// values flattens an object, without its own hash and a CRD's schema.
func values(t *testing.T, o fn.Object) []value {
	if o.YAML == nil {
		return nil
	}
	tree := decode[map[string]any](t, o.YAML)
	if isCRD(o) {
		delete(tree, "spec")
	}
	var all []value
	for _, v := range flatten("", tree) {
		v.path = strings.Replace(v.path[1:], "spec.template.spec", "pod", 1)
		if strings.HasSuffix(v.path, node.AnnotationConfigHash) {
			v.text = configHash.ReplaceAllString(v.text, `$1…"`)
		}
		if !strings.HasSuffix(v.path, node.AnnotationHash) {
			all = append(all, v)
		}
	}
	return all
}

func flatten(path string, tree any) []value {
	var all []value
	position := func(i int) string { return fmt.Sprintf("#%d", i+1) }
	switch tree := tree.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			all = append(all, flatten(path+"."+key, tree[key])...)
		}
	case []any:
		for i, item := range tree {
			if container, ok := item.(map[string]any); ok && container["image"] != nil {
				all = append(all, value{path, position(i), asJSON(container["name"])})
				all = append(all, flatten(fmt.Sprintf("%s[%s]", path, container["name"]), container)...)
			} else {
				all = append(all, value{path, position(i), asJSON(item)})
			}
		}
	case string:
		if strings.HasPrefix(path, ".data.") {
			for i, line := range strings.Split(strings.TrimSuffix(tree, "\n"), "\n") {
				all = append(all, value{path, position(i), asJSON(line)})
			}
		}
	}
	if len(all) == 0 {
		return []value{{path: path, text: asJSON(tree)}}
	}
	return all
}

func asJSON(tree any) string {
	text, _ := json.Marshal(tree) // It was decoded from JSON.
	return string(text)
}

// Every sequence of up to four of a, b and c must differ from the baseline's in a way of its own.
func TestTheComparisonSeesOrderAndRepetition(t *testing.T) {
	sequences := []string{"a", "b", "c"}
	for i := 0; len(sequences[i]) < 4; i++ {
		sequences = append(sequences, sequences[i]+"a", sequences[i]+"b", sequences[i]+"c")
	}
	oneObject := func(format, itemFormat string) func([]string) fn.Result {
		return func(names []string) fn.Result {
			items := ""
			for _, name := range names {
				items += fmt.Sprintf(itemFormat, name)
			}
			return fn.Result{Objects: []fn.Object{{YAML: fmt.Appendf(nil, format, items)}}}
		}
	}
	for what, resultOf := range map[string]func(names []string) fn.Result{
		"lines":      oneObject(`data: {file: "%s"}`, `%s\n`),
		"list items": oneObject("args: [%s]", "%s, "),
		"containers": oneObject("containers: [%s]", "{name: %s, image: x}, "),
		"objects": func(names []string) (result fn.Result) {
			for _, name := range names {
				result.Objects = append(result.Objects, fn.Object{Name: name, YAML: []byte("name: " + name)})
			}
			return result
		},
	} {
		baseline := resultOf([]string{"a", "b"})
		seen := map[string]string{}
		for _, sequence := range sequences {
			text := differences(t, baseline, resultOf(strings.Split(sequence, "")))
			if other, taken := seen[text]; taken {
				t.Errorf("the %s %s and %s look the same:\n%s", what, other, sequence, text)
			}
			seen[text] = sequence
		}
		if seen[""] != "ab" {
			t.Errorf("%s: the baseline differs from itself", what)
		}
	}
}
