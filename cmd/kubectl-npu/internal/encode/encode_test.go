package encode

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"sigs.k8s.io/yaml"
)

func TestNothingInvisibleIsWrittenAsItIs(t *testing.T) {
	for text, inYAML := range map[string]string{
		"昇腾 <a> \\":          "昇腾 <a> \\",
		"1\x1b[2J\nFAKE":     "1\x1b[2J\nFAKE",
		"\x7f\u009b\u0085":   `\x7f\u009b\u0085`,
		"a\u202eb\u2028c":    `a\u202eb\u2028c`,
		"\\\uffff\U000e0041": `\\uffff\U000e0041`,
	} {
		var fromJSON, fromYAML string
		asJSON, jsonErr := JSON(text)
		asYAML, yamlErr := YAML(text)
		if jsonErr != nil || json.Unmarshal(asJSON, &fromJSON) != nil || fromJSON != text {
			t.Errorf("%q as JSON: %s, %v", text, asJSON, jsonErr)
		}
		if yamlErr != nil || yaml.Unmarshal(asYAML, &fromYAML) != nil || fromYAML != inYAML {
			t.Errorf("%q as YAML: %s, %v", text, asYAML, yamlErr)
		}
		written := string(asJSON) + string(asYAML)
		if strings.ContainsFunc(written, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Errorf("%q is written as %q", text, written)
		}
	}
}
