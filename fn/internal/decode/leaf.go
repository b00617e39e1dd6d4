package decode

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/internal/fields"
)

// isLeaf reports whether v is decoded whole, and not key by key or entry by entry.
func isLeaf(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice, reflect.Map:
		return false
	case reflect.Struct:
		return reflect.PointerTo(v.Type()).Implements(reflect.TypeFor[json.Unmarshaler]())
	}
	return true
}

// decodeLeaf sets v from a scalar, and checks it against the field's tags.
func decodeLeaf(n *yaml.Node, v reflect.Value, path *field.Path, rules fields.Field) *finding.Finding {
	if v.Type() == reflect.TypeFor[metav1.FieldsV1]() {
		return nil // The server's record of field owners is dropped.
	}
	if inCurlyQuotes(n) {
		return at(n, finding.New(finding.CurlyQuotes, path, "%s stands in typographic quotes", n.Value))
	}
	if want, ok := setLeaf(n, v); !ok {
		return at(n, wrongType(n, path, want))
	}
	leftEmpty := n.Value == "" && !rules.Required
	switch {
	case rules.Enum != nil && !leftEmpty && !slices.Contains(rules.Enum, n.Value):
		return at(n, finding.New(finding.InvalidValue, path, "%q is not one of %s", n.Value, strings.Join(rules.Enum, ", ")).
			WithFix("Use one of those, in the same letter case."))
	case rules.Min != nil && v.Int() < *rules.Min:
		return at(n, finding.New(finding.InvalidValue, path, "%d is below the least value, %d", v.Int(), *rules.Min))
	case rules.Max != nil && v.Int() > *rules.Max:
		return at(n, finding.New(finding.InvalidValue, path, "%d is above the greatest value, %d", v.Int(), *rules.Max))
	}
	return nil
}

// setLeaf sets v, or says what it wants instead.
func setLeaf(n *yaml.Node, v reflect.Value) (want string, ok bool) {
	scalar := n.Kind == yaml.ScalarNode
	switch target := v.Addr().Interface().(type) {
	case *resource.Quantity:
		return "a quantity such as 500m or 2Gi", scalar && setQuantity(n.Value, target)
	case *intstr.IntOrString:
		if n.Tag == "!!str" {
			*target = intstr.FromString(n.Value)
			return "", true
		}
		return "a whole number or text", setInt(n, reflect.ValueOf(&target.IntVal).Elem())
	case *metav1.Time:
		return "a time such as 2026-01-31T12:00:00Z", scalar && target.UnmarshalQueryParameter(n.Value) == nil
	}
	switch {
	case v.Kind() == reflect.String:
		// The spelling, not the parsed value: 24.10 and 0755 stay as they are.
		v.SetString(n.Value)
		return "text", scalar
	case v.Kind() == reflect.Bool:
		// Like kubectl, this takes a bare yes, no, on or off.
		return "true or false", scalar && !isQuoted(n) && n.Decode(v.Addr().Interface()) == nil
	default:
		return "a whole number", v.CanInt() && setInt(n, v)
	}
}

func setInt(n *yaml.Node, v reflect.Value) bool {
	var whole int64
	var fraction float64
	switch {
	case n.Tag == "!!int" && n.Decode(&whole) == nil:
	case n.Tag == "!!float" && n.Decode(&fraction) == nil && isExactlyWhole(fraction):
		whole = int64(fraction)
	default:
		return false
	}
	if v.OverflowInt(whole) {
		return false
	}
	v.SetInt(whole)
	return true
}

func isExactlyWhole(number float64) bool {
	return number == math.Trunc(number) && math.Abs(number) < 1<<53
}

func setQuantity(text string, target *resource.Quantity) bool {
	// Parsing or comparing 1e999999999 would take minutes, and no resource needs it.
	const longest, longestExponent = 40, 3
	e := strings.IndexAny(text, "eE")
	longExponent := e >= 0 && len(text[e+1:]) > longestExponent
	if len(text) > longest || longExponent {
		return false
	}
	quantity, err := resource.ParseQuantity(text)
	*target = quantity
	return err == nil
}

func isQuoted(n *yaml.Node) bool {
	return n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle|yaml.LiteralStyle|yaml.FoldedStyle) != 0
}

func inCurlyQuotes(n *yaml.Node) bool {
	first, _ := utf8.DecodeRuneInString(n.Value)
	last, _ := utf8.DecodeLastRuneInString(n.Value)
	return !isQuoted(n) && strings.ContainsRune(curlyQuotes, first) && strings.ContainsRune(curlyQuotes, last)
}

// misplacedWideSpace finds a wide space that pads a value, or a comment that does not start with an ordinary space and #.
var misplacedWideSpace = regexp.MustCompile("^[" + wideSpaces + "]|[" + wideSpaces + "]($|#)|[ " + wideSpaces + "]＃")

func hasMisplacedWideSpace(n *yaml.Node) bool {
	return !isQuoted(n) && misplacedWideSpace.MatchString(n.Value)
}

func wideColonAt(path *field.Path) finding.Finding {
	return finding.New(finding.Syntax, path, wideColonMessage).WithFix(wideColonFix)
}

func wrongType(n *yaml.Node, path *field.Path, want string) finding.Finding {
	if n.Kind == yaml.ScalarNode && !isQuoted(n) {
		if strings.Contains(n.Value, wideColon) {
			return wideColonAt(path)
		}
		if strings.ContainsAny(n.Value, wideSpaces) {
			return finding.New(finding.Syntax, path, "%q holds a no-break or wide space", n.Value).WithFix("Use ordinary spaces.")
		}
	}
	got := strconv.Quote(n.Value)
	switch {
	case n.Kind == yaml.MappingNode:
		got = "a mapping"
	case n.Kind == yaml.SequenceNode:
		got = "a list"
	case isQuoted(n):
		got = "the quoted text " + got
	}
	return finding.New(finding.WrongType, path, "expected %s, found %s", want, got)
}
