package sharing

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const maxText = 4096

// String returns the layout's text. The order of the entries, and how they are split, make no difference to it.
func (l Layout) String() string {
	switch {
	case l.IsNone():
		return string(None)
	case l.Mode == Shared:
		return fmt.Sprintf("%s=%d", Shared, l.Count)
	case l.Mode != Static:
		return string(l.Mode)
	}
	var entries []string
	for _, s := range l.merged() {
		entry := fmt.Sprintf("%dx%s", s.Count, s.Template)
		if len(s.Chips) > 0 {
			entry += "@" + joinIDs(s.Chips, ",")
		}
		entries = append(entries, entry)
	}
	return string(Static) + "=" + strings.Join(entries, "+")
}

// Describe says the layout in words.
func (l Layout) Describe() string {
	switch l.Mode {
	case Shared:
		return fmt.Sprintf("each card shared by %d pods", l.Count)
	case Soft:
		return "soft shares"
	case Dynamic:
		return "dynamic slices"
	case Static:
		var entries []string
		for _, s := range l.merged() {
			entries = append(entries, fmt.Sprintf("%d x %s on %s", s.Count, s.Template, DescribeChips(s.Chips)))
		}
		return strings.Join(entries, " and ")
	}
	return "whole cards"
}

// DescribeChips gives "chip 0" or "chips 0, 1". No id stands for every chip.
func DescribeChips(ids []int) string {
	switch len(ids) {
	case 0:
		return "every chip"
	case 1:
		return "chip " + joinIDs(ids, "")
	}
	return "chips " + joinIDs(ids, ", ")
}

func joinIDs(ids []int, separator string) string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = strconv.Itoa(id)
	}
	return strings.Join(texts, separator)
}

// merged returns the slices in one order. For each template it has what every chip gets, and then what some get besides.
func (l Layout) merged() []Slices {
	counts := map[string][MaxChips]int{}
	for id := range MaxChips {
		for _, name := range l.On(id) {
			byChip := counts[name]
			byChip[id]++
			counts[name] = byChip
		}
	}
	var all []Slices
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		byChip := counts[name]
		everywhere := slices.Min(byChip[:])
		if everywhere > 0 {
			all = append(all, Slices{Template: name, Count: everywhere})
		}
		chipsWith := map[int][]int{}
		for id, count := range byChip {
			if more := count - everywhere; more > 0 {
				chipsWith[more] = append(chipsWith[more], id)
			}
		}
		for _, count := range slices.Sorted(maps.Keys(chipsWith)) {
			all = append(all, Slices{name, count, chipsWith[count]})
		}
	}
	return all
}

// Parse reads a layout's text. An empty one is None. A layout that it returns holds only known words and
// numbers, so it is safe to print and to pass to npu-smi, whoever wrote the text.
func Parse(text string) (Layout, error) {
	if len(text) > maxText {
		return Layout{}, fmt.Errorf("a layout has at most %d bytes, not %d", maxText, len(text))
	}
	name, detail, hasDetail := strings.Cut(text, "=")
	layout := Layout{Mode: Mode(name)}
	var err error
	switch {
	case text == "":
		layout.Mode = None
	case layout.Mode == Shared:
		layout.Count, err = number(detail, 2, MaxShares)
	case layout.Mode == Static:
		layout.Slices, err = parseSlices(detail)
	case hasDetail || !slices.Contains([]Mode{None, Dynamic, Soft}, layout.Mode):
		err = errors.New("it is none of none, dynamic, soft, shared=COUNT and static=COUNTxTEMPLATE")
	}
	if err != nil {
		return Layout{}, fmt.Errorf("%q is not a layout: %w", text, err)
	}
	return layout, nil
}

func parseSlices(text string) ([]Slices, error) {
	var all []Slices
	for entry := range strings.SplitSeq(text, "+") {
		what, where, someChips := strings.Cut(entry, "@")
		digits, template, _ := strings.Cut(what, "x")
		count, err := number(digits, 1, MaxSlices)
		if err != nil {
			return nil, err
		}
		if _, known := FindTemplate(template); !known {
			return nil, fmt.Errorf("%q is not a template", template)
		}
		s := Slices{Template: template, Count: count}
		if someChips {
			if s.Chips, err = parseIDs(where); err != nil {
				return nil, err
			}
		}
		all = append(all, s)
	}
	return all, nil
}

func parseIDs(text string) ([]int, error) {
	var ids []int
	for digits := range strings.SplitSeq(text, ",") {
		id, err := number(digits, 0, MaxChips-1)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func number(digits string, least, most int) (int, error) {
	n, err := strconv.Atoi(digits)
	if err != nil || n < least || n > most {
		return 0, fmt.Errorf("%q is not a number from %d to %d", digits, least, most)
	}
	return n, nil
}
