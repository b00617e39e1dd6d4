package decode

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/internal/fields"
	"github.com/npu-render/npu-render/internal/workload"
)

// Workload is an object that asks for NPUs, and what reading it found.
type Workload struct {
	workload.Workload
	Findings finding.List
	Places   Places
}

// Workloads reads the objects in data that make pods and ask for NPUs. It returns data as UTF-8, and
// a failure if that cannot be read at all.
func Workloads(data []byte) (text []byte, found []Workload, failure *finding.Finding) {
	text, roots, failure := documents(data)
	if failure != nil && failure.Code == finding.LimitExceeded {
		failure.Fix = "Divide the workloads among several files."
	}
	objects := objectsIn(roots)
	claims := ClaimsAmong(objects)
	for _, n := range objects {
		if w, isOne := WorkloadIn(n, claims); isOne {
			found = append(found, w)
		}
	}
	return text, found, failure
}

// ClaimsAmong reads the objects that are claims for NPUs.
func ClaimsAmong(objects []*yaml.Node) (claims []workload.Workload) {
	for _, n := range objects {
		if n.Kind != yaml.MappingNode || !workload.Kind(bareValue(n, "kind")).IsClaim() {
			continue
		}
		if claim, isOne := WorkloadIn(n, nil); isOne {
			claims = append(claims, claim.Workload)
		}
	}
	return claims
}

// WorkloadIn reads one object, if it asks for NPUs, by itself or through one of the claims.
func WorkloadIn(n *yaml.Node, claims []workload.Workload) (Workload, bool) {
	if n.Kind != yaml.MappingNode {
		return Workload{}, false
	}
	apiVersion, kind := bareValue(n, "apiVersion"), bareValue(n, "kind")
	manifest, meant := workload.NewManifest(apiVersion, kind), workload.MeantKind(apiVersion, kind)
	hasType := lookup(n, "kind") != nil && lookup(n, "apiVersion") != nil
	lacksType := !hasType && lookup(n, "spec") != nil
	if meant == nil && !lacksType {
		return Workload{}, false
	}
	asksItself := mentionsNPU(n)
	mayUseClaim := manifest != nil && len(claims) > 0 && isMeasurable(n)
	if !asksItself && !mayUseClaim {
		return Workload{}, false
	}
	d := decoder{likeKubernetes: true}
	d.Places = Places{"": placeOf(n)}
	if lacksType {
		d.report(n, finding.New(finding.StrayDocument, nil, "this document asks for NPUs, but lacks a kind or an apiVersion, and is not checked").
			WithFix("Write both at its top, with ordinary characters."))
		return Workload{Findings: d.Findings, Places: d.Places}, true
	}
	if manifest == nil {
		d.report(lookup(n, "kind"), finding.New(finding.JobKind, field.NewPath("kind"), "no cluster has the kind %q in %q", kind, apiVersion).
			WithFix("Write `apiVersion: %s` and `kind: %s`.", meant.APIVersion, meant.Kind))
		return Workload{Findings: d.Findings, Places: d.Places}, true
	}
	d.value(n, reflect.ValueOf(manifest).Elem(), nil, fields.Field{})
	w := manifest.Workload()
	w.Claims = claims
	return Workload{w, d.Findings, d.Places}, asksItself || w.UsesClaims()
}

// bareValue forgives the typographic quotes and wide spaces that decoding will report.
func bareValue(n *yaml.Node, key string) string {
	if value := lookup(n, key); value != nil {
		return strings.Trim(value.Value, curlyQuotes+wideSpaces)
	}
	return ""
}

// mentionsNPU looks for a resource that is meant as an NPU, also where a typing mistake hides it from the decoder.
func mentionsNPU(n *yaml.Node) bool { return isMeasurable(n) && hasNPUBelow(n, false) }

// isMeasurable is for an orchestrator's items, which have not been measured, and can hold an alias cycle.
func isMeasurable(n *yaml.Node) bool { return new(meter).measure(n, 0) == nil }

// namesNPUClass matches the name of a DeviceClass that may be the stack's.
var namesNPUClass = regexp.MustCompile(`(?i)npu|ascend`)

func hasNPUBelow(n *yaml.Node, inResources bool) bool {
	switch n = resolve(n); n.Kind {
	case yaml.ScalarNode:
		name, _, _ := strings.Cut(strings.Trim(n.Value, curlyQuotes+wideSpaces), wideColon)
		return inResources && workload.LooksLikeNPU(name)
	case yaml.MappingNode:
		return slices.ContainsFunc(entries(n), func(e entry) bool {
			if e.key.Value == "deviceClassName" {
				return namesNPUClass.MatchString(e.value.Value)
			}
			return hasNPUBelow(e.key, inResources) || hasNPUBelow(e.value, inResources || isAboutResources(e.key.Value))
		})
	}
	return slices.ContainsFunc(n.Content, func(item *yaml.Node) bool { return hasNPUBelow(item, inResources) })
}

func isAboutResources(key string) bool {
	return slices.Contains([]string{"resources", "limits", "requests"}, strings.ToLower(strings.Trim(key, curlyQuotes+wideSpaces)))
}

// oldBooleans are truth values in YAML 1.1, and text in 1.2.
var oldBooleans = strings.Fields("y Y yes Yes YES n N no No NO on On ON off Off OFF")

// isText reports whether kubectl, which reads YAML 1.1, takes a scalar for text.
func isText(n *yaml.Node) bool {
	if n.Style&yaml.TaggedStyle != 0 {
		return n.Tag == "!!str"
	}
	if isQuoted(n) {
		return true
	}
	looksLikeText := n.ShortTag() == "!!str" || n.ShortTag() == "!!timestamp"
	return looksLikeText && !slices.Contains(oldBooleans, n.Value)
}

// reportUnread reports a key that the API server does not know. Our types of the custom kinds hold only
// what the rules read, so there just a near miss counts.
func (d *decoder) reportUnread(e entry, path *field.Path, owner reflect.Type) {
	_, differsInCase := fields.Find(owner, e.key.Value)
	f := unknownField(e.key, path, owner)
	isComplete := strings.HasPrefix(owner.PkgPath(), "k8s.io/")
	switch {
	case f.Code != finding.UnknownField:
		d.report(e.key, f)
	case differsInCase, isComplete:
		d.report(e.key, finding.New(finding.JobSettingIgnored, path.Child(e.key.Value),
			"Kubernetes knows no field %q here, so it is dropped, or kubectl refuses the object", e.key.Value).WithFix("%s", f.Fix))
	}
}
