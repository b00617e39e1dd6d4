// Package version reads and compares the versions of MindCluster and of Volcano.
package version

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/yaml"
)

// Version is a version in the vendor's scheme: 7.3.0, 7.1.RC1 or 7.2.RC1.SPC2.
// Volcano's versions fit it too.
type Version struct {
	major, minor int
	// patch is negative for a release candidate, which precedes patch 0.
	patch       int
	servicePack int
}

// candidateOffset is taken from the number of a release candidate, to make its patch negative.
const candidateOffset = 1000

// Parse reads a version, with or without its "v", in any letter case.
func Parse(text string) (Version, bool) {
	parts := strings.Split(strings.TrimPrefix(strings.ToUpper(text), "V"), ".")
	if len(parts) != 3 && len(parts) != 4 {
		return Version{}, false
	}
	ok := true
	number := func(part, prefix string) int {
		digits, found := strings.CutPrefix(part, prefix)
		n, err := strconv.ParseUint(digits, 10, 8)
		ok = ok && found && err == nil
		return int(n)
	}
	v := Version{major: number(parts[0], ""), minor: number(parts[1], "")}
	if strings.HasPrefix(parts[2], "RC") {
		v.patch = number(parts[2], "RC") - candidateOffset
	} else {
		v.patch = number(parts[2], "")
	}
	if len(parts) == 4 {
		v.servicePack = number(parts[3], "SPC")
	}
	return v, ok
}

// UnmarshalText is Parse for a decoder.
func (v *Version) UnmarshalText(text []byte) error {
	parsed, ok := Parse(string(text))
	if !ok {
		return fmt.Errorf("%q is not a version", text)
	}
	*v = parsed
	return nil
}

// Must reads a version that a table of ours holds.
func Must(text string) Version {
	v, ok := Parse(text)
	if !ok {
		panic("malformed version in a table: " + text)
	}
	return v
}

// String gives the version as an image tag.
func (v Version) String() string {
	text := fmt.Sprintf("v%d.%d.%d", v.major, v.minor, v.patch)
	if v.patch < 0 {
		text = fmt.Sprintf("v%d.%d.RC%d", v.major, v.minor, v.patch+candidateOffset)
	}
	if v.servicePack > 0 {
		text += fmt.Sprintf(".SPC%d", v.servicePack)
	}
	return text
}

// Line is the version's first two numbers, such as "7.3".
func (v Version) Line() string { return fmt.Sprintf("%d.%d", v.major, v.minor) }

// WithoutServicePack returns the release that v is, or is a service pack of.
func (v Version) WithoutServicePack() Version {
	v.servicePack = 0
	return v
}

func (v Version) compare(w Version) int {
	return cmp.Or(v.major-w.major, v.minor-w.minor, v.patch-w.patch, v.servicePack-w.servicePack)
}

// Before reports whether v is older than w.
func (v Version) Before(w Version) bool { return v.compare(w) < 0 }

// Span is a run of versions. Its zero value is all of them.
type Span struct {
	from, before *Version
}

// From is the span that starts with a version.
func From(version string) Span {
	v := Must(version)
	return Span{from: &v}
}

// Before is the span of everything older than a version.
func Before(version string) Span { return Span{}.Before(version) }

// Before ends the span just before a version.
func (s Span) Before(version string) Span {
	v := Must(version)
	s.before = &v
	return s
}

// UnmarshalJSON reads a span as the bases write it: {from: 7.0.RC1, before: 26.0.0}, with either left out.
func (s *Span) UnmarshalJSON(data []byte) error {
	var ends struct{ From, Before *Version }
	err := yaml.UnmarshalStrict(data, &ends)
	s.from, s.before = ends.From, ends.Before
	return err
}

// Has reports whether v is in the span.
func (s Span) Has(v Version) bool {
	tooOld := s.from != nil && v.compare(*s.from) < 0
	tooNew := s.before != nil && v.compare(*s.before) >= 0
	return !tooOld && !tooNew
}

// InTag finds the versions in an image tag such as v1.9.0-v7.3.0-openeuler24.03.
// Volcano's is the one that starts with 1. A tag with two candidates for
// MindCluster's names none.
func InTag(tag string) (mindCluster, volcano *Version) {
	var others []Version
	for _, part := range strings.FieldsFunc(tag, func(r rune) bool { return r == '-' || r == '_' }) {
		switch v, ok := Parse(part); {
		case !ok:
		case v.major == 1 && volcano == nil:
			volcano = &v
		default:
			others = append(others, v)
		}
	}
	if others = slices.Compact(others); len(others) == 1 {
		mindCluster = &others[0]
	}
	return mindCluster, volcano
}
