package object

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func sameAsTheLibrary(t *testing.T, data []byte) {
	t.Helper()
	n, err := NodeFromJSON(data)
	if err != nil || len(n.Content) == 0 {
		return
	}
	want, wantErr := Encode(n)
	got, gotErr := encodeBlock(n)
	if !bytes.Equal(got, want) || (gotErr == nil) != (wantErr == nil) {
		t.Fatalf("for %s, got %v:\n%s\nwant %v:\n%s", data, gotErr, got, wantErr, want)
	}
}

var pieces = []string{
	"a", "Z", "e", "0", "1", "-", "--", "_", ".", "/", ":", "=", "*", " ", "\n", "\n", "\t", "#", `"`, `\`, "'", "é", "null", "inf", "on", "~",
	strings.Repeat("k", 63), strings.Repeat("k", 64),
}

func randomJSON(r *rand.Rand, depth int) string {
	text := func() string {
		var joined string
		for range r.IntN(5) {
			joined += pieces[r.IntN(len(pieces))]
		}
		quoted, _ := json.Marshal(joined)
		return string(quoted)
	}
	entries := make([]string, r.IntN(4))
	switch kind := r.IntN(6); {
	case kind == 0 && depth > 0:
		return []string{"null", "true", "-1.5e+30", "7"}[r.IntN(4)]
	case kind == 1:
		for i := range entries {
			entries[i] = randomJSON(r, depth+1)
		}
		return "[" + strings.Join(entries, ",") + "]"
	case kind == 2 || depth == 0:
		for i := range entries {
			entries[i] = text() + ":" + randomJSON(r, depth+1)
		}
		return "{" + strings.Join(entries, ",") + "}"
	}
	return text()
}

func TestTheBlockWriterGivesTheLibrarysBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5_000 {
		sameAsTheLibrary(t, []byte(randomJSON(r, 0)))
	}
}

func FuzzBlockWriter(f *testing.F) {
	f.Add([]byte(`{"a": [["b", {"c": "d\n\ne\n", "f": {}}], [], "-g=1"], "1": {"h": null, "i": 2}}`))
	f.Fuzz(sameAsTheLibrary)
}
