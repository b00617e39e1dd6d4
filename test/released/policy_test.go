package released

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/policy"
)

func TestPolicyFieldsTheirDefaultsAndFindingCodesStay(t *testing.T) {
	var now []string
	for _, info := range policy.Codes() {
		now = append(now, "code "+string(info.Code))
	}
	keeps(t, "policy.txt", append(now, fieldsOf(policyType, "")...))
}

var policyType = reflect.TypeFor[policy.NPUClusterPolicy]()

// fieldsOf lists the fields of one of the policy's structs, and of those below it. An embedded
// struct goes by the name that it is embedded under, which can be an alias.
func fieldsOf(t reflect.Type, embeddedAs string) (lines []string) {
	for t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct || t.PkgPath() != policyType.PkgPath() {
		return nil
	}
	// The first release refused these two sections when they were on, and so listed their fields without defaults.
	wasRefused := strings.HasPrefix(t.Name(), "DRA") || strings.HasPrefix(t.Name(), "VNPU")
	for f := range t.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
			line := fmt.Sprintf("field %s.%s", cmp.Or(embeddedAs, t.Name()), name)
			lines = append(lines, strings.TrimSuffix(line+" = "+f.Tag.Get("default"), " = "))
			if wasRefused {
				lines = append(lines, line)
			}
			for value := range strings.FieldsFuncSeq(f.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
				lines = append(lines, line+" takes "+value)
			}
		}
		if f.Anonymous {
			lines = append(lines, fieldsOf(f.Type, f.Name)...)
		} else {
			lines = append(lines, fieldsOf(f.Type, "")...)
		}
	}
	return lines
}
