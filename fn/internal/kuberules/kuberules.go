// Package kuberules finds what the Kubernetes API server would refuse, without
// a cluster.
//
// It reads values as they are written, before the server fills in defaults, so
// an empty field that has a default passes. Where Kubernetes 1.25 to 1.34
// disagree, the strictest of them counts, unless InForce lifts the rule. A workload is also held to the rules
// for its pods, because a DaemonSet whose pods are refused is of no use.
// Errors come in a fixed order, with paths under the one given.
package kuberules

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// checker gathers errors.
type checker struct{ errs field.ErrorList }

func run[T any](rule func(*checker, T, *field.Path), value T, path *field.Path) field.ErrorList {
	var c checker
	rule(&c, value, path)
	return c.errs
}

func (c *checker) add(errs ...*field.Error) { c.errs = append(c.errs, errs...) }

// addSorted takes errors from a helper that walks a map.
func (c *checker) addSorted(errs field.ErrorList) {
	slices.SortFunc(errs, func(a, b *field.Error) int { return cmp.Compare(a.Error(), b.Error()) })
	c.add(errs...)
}

// invalid records one error that gives all the reasons, or none without any.
func invalid[T any](c *checker, path *field.Path, value T, reasons ...string) {
	if len(reasons) > 0 {
		c.add(field.Invalid(path, value, strings.Join(reasons, "; ")))
	}
}

func (c *checker) forbidIf(broken bool, path *field.Path, why string) {
	if broken {
		c.add(field.Forbidden(path, why))
	}
}

func (c *checker) requireIf(missing bool, path *field.Path, why string) {
	if missing {
		c.add(field.Required(path, why))
	}
}

// format is a rule for a string, in apimachinery's style: it returns the
// reasons why the string is wrong.
type format func(string) []string

func (c *checker) required(path *field.Path, value string, formats ...format) {
	c.requireIf(value == "", path, "")
	c.optional(path, value, formats...)
}

func (c *checker) optional(path *field.Path, value string, formats ...format) {
	if value == "" {
		return
	}
	for _, check := range formats {
		invalid(c, path, value, check(value)...)
	}
}

// oneOf allows the empty string only if it is listed.
func oneOf[T ~string](c *checker, path *field.Path, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		named := slices.DeleteFunc(slices.Clone(allowed), func(v T) bool { return v == "" })
		c.add(field.NotSupported(path, string(value), named))
	}
}

func oneOfIfSet[T ~string](c *checker, path *field.Path, value *T, allowed ...T) {
	if value != nil {
		oneOf(c, path, *value, allowed...)
	}
}

type integer interface{ ~int32 | ~int64 }

// atLeast passes a nil value.
func atLeast[T integer](c *checker, path *field.Path, value *T, low T) {
	if value != nil && *value < low {
		invalid(c, path, *value, fmt.Sprintf("must be at least %d", low))
	}
}

// between passes a nil value.
func between[T integer](c *checker, path *field.Path, value *T, low, high T) {
	if value == nil {
		return
	}
	if *value < low || *value > high {
		invalid(c, path, *value, fmt.Sprintf("must be from %d to %d", low, high))
	}
}

// seen finds repeated values.
type seen map[string]bool

func (s seen) once(c *checker, path *field.Path, value string) {
	if s[value] && value != "" {
		c.add(field.Duplicate(path, value))
	}
	s[value] = true
}

// exactlyOne checks a union; choices names its members for the message.
func (c *checker) exactlyOne(path *field.Path, choices string, set ...bool) {
	n := len(slices.DeleteFunc(set, func(isSet bool) bool { return !isSet }))
	c.requireIf(n == 0, path, "needs one of "+choices)
	c.forbidIf(n > 1, path, "takes only one of "+choices)
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }

func reasonIf(broken bool, reason string) []string {
	if broken {
		return []string{reason}
	}
	return nil
}

func noBackstep(path string) []string {
	return reasonIf(slices.Contains(strings.Split(path, "/"), ".."), "must not contain '..'")
}

func relative(path string) []string {
	return append(reasonIf(strings.HasPrefix(path, "/"), "must be a relative path"), noBackstep(path)...)
}

func absolute(path string) []string {
	return reasonIf(!strings.HasPrefix(path, "/"), "must be an absolute path")
}

func trimmed(value string) []string {
	return reasonIf(strings.TrimSpace(value) != value, "must not start or end with white space")
}

func maxLength(limit int) format {
	return func(value string) []string {
		return reasonIf(len(value) > limit, fmt.Sprintf("must be at most %d bytes long", limit))
	}
}
