package pin

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

const head = "# Ours.\napiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\n"

var (
	oldDigest, newDigest = "sha256:" + strings.Repeat("0", 64), "sha256:" + strings.Repeat("1", 64)
	withDigests          = strings.NewReplacer("OLD", oldDigest, "NEW", newDigest).Replace
)

func pinned(text string) (string, error) {
	edited, err := Write(policy.Decode("p", []byte(text)), []byte(text), Digests{"r.io/a:1": newDigest, "r.io/b:1": newDigest})
	return string(edited), err
}

func TestOnlyTheDigestsChangeHoweverTheFileIsWrittenAndSaved(t *testing.T) {
	const (
		block = "    digests:\n      r.io/a:1: NEW\n      r.io/b:1: NEW\n"
		flow  = `"r.io/a:1": "NEW", "r.io/b:1": "NEW"`
		json  = `{"apiVersion": "npu.openfuyao.com\/v1", "kind": "NPUClusterPolicy", "spec": {`
	)
	utf16 := func(order unicode.Endianness) func(string) string {
		return func(text string) string {
			encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
			return encoded
		}
	}
	saved := map[string]func(string) string{
		"as is":         func(text string) string { return text },
		"Windows":       func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"no last line":  func(text string) string { return strings.TrimSuffix(text, "\n") },
		"little-endian": utf16(unicode.LittleEndian), "big-endian": utf16(unicode.BigEndian),
	}
	// Of each text, the input has what is in ‹›, and the output what is in «».
	for name, text := range map[string]string{
		"no images":      head + "spec: # Why.\n«  images:\n" + block + "»  # 昇腾\n\n  driver:\n    version: 24.10\n",
		"other settings": head + "spec:\n  images:\n    mirror: 'r.io'   # Near.\n«" + block + "»\n  # Next.\n  release: v7.3.0\n",
		"empty images":   head + "spec:\n  images:\n«" + block + "»",
		"null":           head + "spec:\n  images:‹ ~› # Later.\n«" + block + "»",
		"wide indent": head + "Spec:\n    Images:\n        digests:\n" +
			"«            r.io/a:1: NEW\n            r.io/b:1: NEW\n»",
		"some pinned": head + "spec:\n  images:\n    digests:\n      # First.\n      'r.io/b:1': \"‹OLD›«NEW»\" # B.\n      z: OLD\n" +
			"«      r.io/a:1: NEW\n»",
		"left blank": head + "spec:\n  images:\n    digests:\n      r.io/a:1: '«NEW»'\n      r.io/b:1:« NEW»\n",
		"text last":  head + "spec:\n  images:\n«" + block + "»    mirror: >-\n      r.io\n",
		"flow":       head + `spec: {daemonsets: {annotations: {a: 昇腾}}, images: {«"digests": {` + flow + `}, »mirror: r.io}}` + "\n",
		"empty flow": head + "spec:\n  images: {digests: {«" + flow + "»}}\n",
		"anchor":     head + "x-images: &i\n«  digests:\n    r.io/a:1: NEW\n    r.io/b:1: NEW\n»  pullSecrets: [a]\nspec:\n  images: *i\n",
		"documents":  "kind: ConfigMap\nspec: {images: {}}\n---\n" + head + "spec:\n  images:\n«" + block + "»---\nkind: Secret\n",
		"list": "kind: List\nitems:\n- apiVersion: npu.openfuyao.com/v1\n  kind: NPUClusterPolicy\n" +
			`  spec: {«"images": {"digests": {` + flow + "}}»}\n",
		"JSON":          json + `"images": ‹null›«{"digests": {` + flow + "}}»}}\n",
		"JSON in lines": json + "\n«\t\"images\": {\"digests\": {" + flow + "}},\n»\t\"release\": \"v7.3.0\"\n}}\n",
	} {
		for how, save := range saved {
			t.Run(name+", "+how, func(t *testing.T) {
				got, err := pinned(save(withDigests(version(text, "‹›", "«»"))))
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(save(withDigests(version(text, "«»", "‹›"))), got); diff != "" {
					t.Error(diff)
				}
			})
		}
	}
}

// version keeps the text between one pair of marks, and drops that between the other.
func version(text, keep, drop string) string {
	text = regexp.MustCompile("(?s)["+drop+"].*?["+drop+"]").ReplaceAllString(text, "")
	return regexp.MustCompile("["+keep+"]").ReplaceAllString(text, "")
}

func TestAnEditThatWouldChangeMoreIsRefused(t *testing.T) {
	for _, text := range []string{
		"x-common: &c {images: {mirror: r.io}}\nspec:\n  <<: *c\n",
		"spec:\n  images:\n    digests: {r.io/a:1: &d OLD, r.io/c:1: *d}\n",
		"spec:\n  daemonsets: {annotations: &a {}}\n  images: {digests: *a}\n",
	} {
		if got, err := pinned(head + withDigests(text)); err == nil || !strings.Contains(err.Error(), "no alias or merge key") {
			t.Errorf("got %v:\n%s", err, got)
		}
	}
}

func TestReadTakesLinesAsTheyAreTypedAndNamesABadOne(t *testing.T) {
	got, err := Read(strings.NewReader(withDigests("\ufeff# Pins.\r\n\r\n  busybox@NEW  # Same.\r\ndocker.io/library/busybox:latest@NEW")))
	if diff := cmp.Diff(Digests{"busybox": newDigest}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for input, want := range map[string]string{
		"\n": "names no image", "a:1@NEW\nb:1@\n": `line 2 is "b:1@"`, "a:1": "line 1", "NEW": "line 1", "a:1@sha256:12": "line 1",
		"a:1@OLD@NEW": "line 1", "a:1@OLD\nlibrary/a:1@NEW": "line 2 gives library/a:1 a second digest",
	} {
		if _, err := Read(strings.NewReader(withDigests(input))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", input, err, want)
		}
	}
}

func TestADigestGoesUnderTheKeyThatThePolicyNeeds(t *testing.T) {
	inUse := []fn.Image{{Source: "r.io/a:1", Rendered: "m.io/a:1"}, {Source: "r.io/own:1@" + oldDigest, Rendered: "m.io/own:1@" + oldDigest}}
	given := Digests{"m.io/a:1": newDigest, "r.io/own:1": oldDigest, "docker.io/library/busybox:latest": newDigest, "same": oldDigest}
	got, err := given.Changes(Digests{"busybox": oldDigest, "same": oldDigest}, inUse)
	if diff := cmp.Diff(Digests{"r.io/a:1": newDigest, "busybox": newDigest}, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for want, given := range map[string]Digests{
		"where the policy names it": {"r.io/own:1": newDigest}, "different digests": {"m.io/a:1": newDigest, "r.io/a:1": oldDigest},
	} {
		if _, err := given.Changes(nil, inUse); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
