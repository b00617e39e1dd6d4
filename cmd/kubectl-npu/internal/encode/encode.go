// Package encode writes JSON and YAML that is safe to show, whatever a node or a tenant has put in its strings.
package encode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf16"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/internal/literal"
)

// invisible matches what JSON allows in a string, but a terminal acts on or a YAML parser refuses:
// DEL, the C1 controls, the format characters such as changes of direction, and two non-characters.
var invisible = regexp.MustCompile(`[\x{7f}-\x{9f}\p{Cf}\p{Zl}\p{Zp}\x{fffe}\x{ffff}]`)

// invisibleInYAML also matches the two line breaks that json.Marshal has escaped, and an escaped backslash, which begins neither.
var invisibleInYAML = regexp.MustCompile(`\\\\|\\u202[89]|` + invisible.String())

// JSON is indented, and decodes to exactly the value.
func JSON(value any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return invisible.ReplaceAllFunc(encoded.Bytes(), func(character []byte) (escaped []byte) {
		for _, unit := range utf16.Encode(bytes.Runes(character)) {
			escaped = fmt.Appendf(escaped, `\u%04x`, unit)
		}
		return escaped
	}), err
}

// YAML spells the invisible characters out, as literal.Line does. The library would write most of them as they are.
func YAML(value any) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return yaml.JSONToYAML(invisibleInYAML.ReplaceAllFunc(encoded, func(match []byte) []byte {
		if string(match) == `\\` {
			return match
		}
		// One more backslash turns an escape into text.
		return []byte(`\` + literal.Line(string(match)))
	}))
}
