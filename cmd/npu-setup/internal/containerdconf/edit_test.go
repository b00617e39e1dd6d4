package containerdconf

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func edit(version int, defaultHandler string) Edit {
	return Edit{Version: version, Default: defaultHandler, Handlers: map[string]Table{
		"ascend": {"runtime_type": "shim", "options": map[string]any{"BinaryName": "/it's \"here\""}},
	}}
}

func TestAnEditKeepsTheTextAndMarksItself(t *testing.T) {
	got, err := edit(1, "ascend").Apply(`# Ours.
[plugins.cri.containerd] # here
  default_runtime_name = "runc" # for now
  [plugins.cri.containerd.runtimes.ascend]
    # The vendor's.
    pod_annotations = [
      "a",
    ]
[debug]
  level = "warn"
`)
	want := `# Ours.
[plugins.cri.containerd] # here
# BEGIN npu-setup: edits inside this block are lost
default_runtime_name = "ascend"
# END npu-setup
#npu-setup#   default_runtime_name = "runc" # for now
#npu-setup#   [plugins.cri.containerd.runtimes.ascend]
    # The vendor's.
#npu-setup#     pod_annotations = [
#npu-setup#       "a",
#npu-setup#     ]
[debug]
  level = "warn"
# BEGIN npu-setup: edits inside this block are lost
[plugins.cri.containerd.runtimes.ascend]
runtime_type = 'shim'
[plugins.cri.containerd.runtimes.ascend.options]
BinaryName = "/it's \"here\""
# END npu-setup
`
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

var samples = []string{
	"",
	"# only a comment",
	"\ufeffversion = 1\r\n[plugins.cri.containerd]\r\ndefault_runtime_name = 'runc'",
	"plugins.cri.containerd.default_runtime_name = 'runc'\nplugins.cri.containerd.runtimes.ascend.x = 1\n",
	"[plugins]\ncri.containerd.snapshotter = 'zfs'\n",
	"[ plugins . 'cri' . \"containerd\" ]",
	"[plugins.cri.containerd.runtimes]\nascend = {runtime_type = 'old'}\nrunc = {}\n",
	"[plugins.cri.containerd.runtimes.runc]\nnote = '''\n[plugins.cri.containerd]\n'''\n[[other]]\nat = 1979-05-27\n",
	"# \xd7\xa2\xca\xcd\n[plugins.cri.containerd.runtimes.ascend.options]\nx = nan\n\n\n",
}

// check holds for any text: an edit is refused, or it sets what it should, alters
// nothing else, and can be undone to the byte.
func check(t *testing.T, text, defaultHandler string) (applied bool) {
	t.Helper()
	e := edit(1, defaultHandler)
	edited, err := e.Apply(text)
	if err != nil {
		return false
	}
	if back, err := Strip(edited); err != nil || back != text {
		t.Fatalf("undoing gave %q, %v; want %q", back, err, text)
	}
	before, _ := Parse(text)
	after, err := Parse(edited)
	section := after.Table(Section(1)...)
	hasHandler := cmp.Equal(section.Table(KeyHandlers, "ascend"), e.Handlers["ascend"])
	hasDefault := defaultHandler == "" || section.Text(KeyDefault) == defaultHandler
	if err != nil || !hasHandler || !hasDefault {
		t.Fatalf("the edit is missing (%v) from:\n%s", err, edited)
	}
	for _, table := range []Table{before.Table(Section(1)...), section} {
		delete(table.Table(KeyHandlers), "ascend")
		if defaultHandler != "" {
			delete(table, KeyDefault)
		}
	}
	if others := Differences(before, after); others != nil {
		t.Fatalf("%v changed too:\n%s", others, edited)
	}
	return true
}

func TestEveryWayOfWritingTheSectionCanBeEdited(t *testing.T) {
	for _, text := range samples {
		for _, defaultHandler := range []string{"", "ascend"} {
			if !check(t, text, defaultHandler) {
				t.Errorf("refused, with default %q:\n%s", defaultHandler, text)
			}
		}
	}
}

func TestWhatCannotBeEditedIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"a = 1\nb = \n": "line 2",
		"[plugins.cri]\ncontainerd = {snapshotter = 'zfs'}\n": "inline table",
		"note = '#npu-setup# '\n":                             "undone",
	} {
		if _, err := edit(1, "").Apply(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestStripKeepsLaterEditsAndRefusesHalfABlock(t *testing.T) {
	edited := Append("a = 1", "b = 2\n")
	if got, err := Strip("# new\n" + edited + "c = 3\n"); got != "# new\na = 1\nc = 3\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, marker := range []string{begin, end} {
		if got, err := Strip(strings.Replace(edited, marker, "#", 1) + "c = 3\n"); err == nil {
			t.Errorf("without %q got %q", marker, got)
		}
	}
	// Without its end, a first block must not swallow the lines up to the second's.
	if got, err := Strip(strings.Replace(Append(edited+"c = 3\n", "d = 4\n"), end, "#", 1)); err == nil {
		t.Errorf("got %q", got)
	}
}

func TestNewImportsDropTheByteOrderMarkAndKeepOtherBytes(t *testing.T) {
	got, err := WithImports("\ufeff# \xd7\xa2\xca\xcd\nimports = [\n'old',\n] # \xca\na = 1", []string{"new"})
	if want := "imports = [\"new\"]\n# \xd7\xa2\xca\xcd\na = 1"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestDifferencesNamesKeysAndIgnoresEmptyValues(t *testing.T) {
	a, _ := Parse("off = false\nlist = []\n['a.b']\non = true\npassword = 'x'\n[same]\nn = 1\n")
	b, _ := Parse("['a.b']\non = false\npassword = 'y'\n[same]\nn = 1\n[empty]\n")
	if diff := cmp.Diff([]string{`"a.b".on`, `"a.b".password`}, Differences(a, b)); diff != "" {
		t.Error(diff)
	}
}

func FuzzEdit(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	lines := strings.SplitAfter(strings.Join(samples, "\n"), "\n")
	for range 500 {
		var text strings.Builder
		for range random.IntN(6) {
			text.WriteString(lines[random.IntN(len(lines))])
		}
		f.Add(text.String(), random.IntN(2) == 0)
	}
	f.Fuzz(func(t *testing.T, text string, defaultHandler bool) {
		check(t, text, map[bool]string{true: "ascend"}[defaultHandler])
	})
}
