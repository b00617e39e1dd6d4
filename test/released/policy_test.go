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
	root := reflect.TypeFor[policy.NPUClusterPolicy]()
	// An embedded struct goes by the name that it is embedded under, which can be an alias.
	var walk func(t reflect.Type, embeddedAs string)
	walk = func(t reflect.Type, embeddedAs string) {
		for t.Kind() == reflect.Slice || t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		if t.Kind() != reflect.Struct || t.PkgPath() != root.PkgPath() {
			return
		}
		for f := range t.Fields() {
			if name, _, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" {
				line := fmt.Sprintf("field %s.%s", cmp.Or(embeddedAs, t.Name()), name)
				now = append(now, strings.TrimSuffix(line+" = "+f.Tag.Get("default"), " = "))
				// The first release refused these two sections when they were on, and so listed their fields without defaults.
				if wasRefused := strings.HasPrefix(t.Name(), "DRA") || strings.HasPrefix(t.Name(), "VNPU"); wasRefused {
					now = append(now, line)
				}
				for value := range strings.FieldsFuncSeq(f.Tag.Get("enum"), func(r rune) bool { return r == ',' }) {
					now = append(now, line+" takes "+value)
				}
			}
			if f.Anonymous {
				walk(f.Type, f.Name)
			} else {
				walk(f.Type, "")
			}
		}
	}
	walk(root, "")
	keeps(t, "policy.txt", now)
}
