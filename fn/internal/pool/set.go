package pool

import (
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// set is the states of one label that requirements allow. Numbers count only in
// their usual spelling: "08" is not looked at for Gt 7.
type set struct {
	// absent is true if a node may lack the label.
	absent bool
	// listed is true if the label may have only the values; otherwise it may have
	// any but those.
	listed bool
	values []string
	// numeric is true if the value must also be a whole number from low to high.
	numeric   bool
	low, high int64
}

// anything is the set of a label that nothing is required of.
var anything = set{absent: true}

func setOf(r corev1.NodeSelectorRequirement) set {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return set{listed: true, values: r.Values}
	case corev1.NodeSelectorOpNotIn:
		return set{absent: true, values: r.Values}
	case corev1.NodeSelectorOpExists:
		return set{}
	case corev1.NodeSelectorOpDoesNotExist:
		return set{absent: true, listed: true}
	}
	// Validation has made sure of Gt or Lt, with one number. A label's value has no sign.
	bound, _ := strconv.ParseInt(r.Values[0], 10, 64)
	switch {
	case r.Operator == corev1.NodeSelectorOpLt:
		return set{numeric: true, high: max(bound, 0) - 1}
	case bound == math.MaxInt64:
		return set{listed: true}
	default:
		return set{numeric: true, low: max(bound+1, 0), high: math.MaxInt64}
	}
}

func (s set) has(value string) bool {
	if s.numeric {
		if n, err := strconv.ParseInt(value, 10, 64); err != nil || n < s.low || n > s.high {
			return false
		}
	}
	if s.listed {
		return slices.Contains(s.values, value)
	}
	return !slices.Contains(s.values, value)
}

func (s set) intersect(t set) set {
	both := set{absent: s.absent && t.absent}
	if s.listed || t.listed {
		both.listed = true
		both.values = slices.DeleteFunc(slices.Concat(s.values, t.values), func(v string) bool { return !s.has(v) || !t.has(v) })
		slices.Sort(both.values)
		both.values = slices.Compact(both.values)
		return both
	}
	both.values, both.high = slices.Concat(s.values, t.values), math.MaxInt64
	for _, side := range []set{s, t} {
		if side.numeric {
			both.numeric, both.low, both.high = true, max(both.low, side.low), min(both.high, side.high)
		}
	}
	return both
}

// example returns a value in the set that is none of those to avoid.
func (s set) example(avoid ...string) (string, bool) {
	fits := func(value string) bool { return s.has(value) && !slices.Contains(avoid, value) }
	if s.listed {
		i := slices.IndexFunc(s.values, fits)
		if i < 0 {
			return "", false
		}
		return s.values[i], true
	}
	// One try more than there are excluded values must find one, if there is one.
	for i := range int64(len(s.values) + len(avoid) + 1) {
		value := "any" + strconv.FormatInt(i, 10)
		if s.numeric {
			value = strconv.FormatInt(s.low+i, 10)
		}
		if fits(value) {
			return value, true
		}
	}
	return "", false
}

func (s set) empty() bool {
	_, hasValue := s.example()
	return !s.absent && !hasValue
}

// within reports whether every state of s is in t.
func (s set) within(t set) bool {
	if s.absent && !t.absent {
		return false
	}
	if s.listed {
		return !slices.ContainsFunc(s.values, func(value string) bool { return !t.has(value) })
	}
	if t.listed {
		_, escapes := s.example(t.values...)
		return !escapes
	}
	if slices.ContainsFunc(t.values, s.has) {
		return false
	}
	if !t.numeric {
		return true
	}
	below := set{numeric: true, high: t.low - 1}
	above := set{numeric: true, low: min(t.high, math.MaxInt64-1) + 1, high: math.MaxInt64}
	noneAbove := t.high == math.MaxInt64 || s.intersect(above).empty()
	return s.numeric && s.intersect(below).empty() && noneAbove
}
