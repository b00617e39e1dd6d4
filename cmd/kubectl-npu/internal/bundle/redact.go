package bundle

import (
	"regexp"

	corev1 "k8s.io/api/core/v1"
)

const (
	redacted = "REDACTED"
	// secretName matches the end of a name under which people put credentials.
	secretName = `(?i)(?:password|passwd|passphrase|token|secret|credentials?|(?:api|access|secret|private)[-_]?key)`
)

var (
	secretVariable = regexp.MustCompile(secretName + `|(?:^|_)(?:key|pass|pwd|auth|ak|sk)(?:_|$)`)
	secretFlag     = regexp.MustCompile(`^--?[\w-]*` + secretName + `$`)
	// Each of these keeps its first group.
	secretTexts = []*regexp.Regexp{
		regexp.MustCompile(`(://)[^\s/"']+(@)`),
		regexp.MustCompile(`(https?://[^\s?"']+\?)[^\s"']+`),
		regexp.MustCompile(`(?i)(\bbearer |\bauthorization: basic )[\w.~+/=-]{8,}`),
		regexp.MustCompile(`(` + secretName + `"?(?:=|: ?)"?)[^\s"',]+`),
	}
)

// redactText hides what looks like a credential: a URL's user and query, a
// bearer token, and the value after a name such as password.
func redactText(text string) string {
	for _, pattern := range secretTexts {
		text = pattern.ReplaceAllString(text, "${1}"+redacted+"${2}")
	}
	return text
}

// redact goes through any decoded JSON.
func redact(value any) any {
	switch value := value.(type) {
	case string:
		return redactText(value)
	case []any:
		afterFlag := false
		for i, item := range value {
			value[i] = redact(item)
			if afterFlag {
				value[i] = redacted
			}
			text, _ := item.(string)
			afterFlag = secretFlag.MatchString(text)
		}
	case map[string]any:
		// These two repeat the object, in a form that hides its structure.
		delete(value, "managedFields")
		delete(value, corev1.LastAppliedConfigAnnotation)
		for key, item := range value {
			value[key] = redact(item)
		}
		if name, ok := value["name"].(string); ok && value["value"] != nil && secretVariable.MatchString(name) {
			value["value"] = redacted
		}
	}
	return value
}
