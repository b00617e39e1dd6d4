package fn_test

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

func inUTF16(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

func TestAFileAsPeopleSaveItRendersLikeTheCleanOne(t *testing.T) {
	clean := string(read(t, testdata, "saved", "clean", "policy.yaml"))
	jsonText, err := yaml.YAMLToJSON([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	forms := map[string]string{
		"byte-order mark":            "\ufeff" + clean,
		"CRLF":                       crlf,
		"CR":                         strings.ReplaceAll(clean, "\n", "\r"),
		"PowerShell":                 inUTF16("\ufeff"+crlf, false),
		"UTF-16 big-endian":          inUTF16("\ufeff"+clean, true),
		"joined with cat":            "\ufeffkind: Other\n---\n\ufeff" + clean,
		"JSON":                       string(jsonText),
		"JSON with tabs and escapes": strings.NewReplacer(`,"`, ",\n\t\"", "/", `\/`, "😀", `\ud83d\ude00`).Replace(string(jsonText)),
		"JSON array":                 "[" + string(jsonText) + "]",
	}
	for _, dir := range caseDirs(t, "saved") {
		forms[filepath.Base(dir)] = string(read(t, dir, "policy.yaml"))
	}
	want := stream(t, renderText(clean))
	if !strings.Contains(want, `value: "24.10"`) {
		t.Fatalf("the clean file does not render:\n%s", findingsText(renderText(clean)))
	}
	for name, text := range forms {
		if result := renderText(text); stream(t, result) != want {
			t.Errorf("%s gives another output:\n%s", name, findingsText(result))
		}
	}
}

func TestBadInputGetsAnErrorThatNamesItsCause(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", "the input is empty"},
		{"# only a comment\n---\n", "the input is empty"},
		{"just words", "no kind"},
		{"\x89PNG\r\n\x1a\n", "neither UTF-8 nor UTF-16"},
		{header + "# caf\xe9\nspec: {}", "policy.yaml:4: error Syntax: the file is neither UTF-8"},
		{inUTF16(header+"spec: {}", false), "Save the file as UTF-8"},
		{inUTF16("# a comment\r\n"+header+"spec: {}", true), "Save the file as UTF-8"},
		{header + "spec:\n", "spec is not set"},
		{header + "spec: []", "expected a mapping, found a list"},
		{header + "spec:\n  release: {{ .Release }}\n  x: {{ y }} z", "template"},
		{header + "spec:\n\u00a0\u00a0driver: {}", "no-break"},
		{"```yaml\n" + header + "spec: {}\n```\n", "policy.yaml:1: error Syntax: the line is a Markdown code fence"},
		{"apiVersion:\u00a0npu.openfuyao.com/v1\nkind: NPUClusterPolicy", "policy.yaml:1: error Syntax: the line holds no-break"},
		{header + "spec:\n  “driver”: {}", "typographic quotes"},
		{header + "spec:\n  namespace: “a: b”", "typographic quotes"},
		{header + "spec:\n<<<<<<< HEAD\n  a: b\n=======\n", "merge conflict"},
		{header + "spec: {pools: [~]}", "spec.pools[0]: the list has an empty entry"},
		{header + "spec: {nodeD: {pollInterval: 99999999999}}", "expected a whole number"},
		{header + "spec: {nodeD: {commandSpec: {command: [sh, -c]}}}", "no script"},
		{header + "spec: {nodeD: {logRotate: {logFile: /etc/x.log}}}", "would hide files"},
		{header + "spec: {pools: [{name: a, chip: 910B}, {name: a, chip: A3}]}", "also named"},
		{header + "spec: {pools: [{name: default, nodeSelector: {a: b}}]}", "takes all remaining nodes"},
		{header + "spec: {pools: [{name: a}]}", "selects no nodes"},
		{header + "spec: {pools: [{name: a, requirements: [{key: k, operator: Gt}]}]}", "spec.pools[0].requirements[0].values"},
		{header + "spec: {pools: [{name: a, chip: A3, nodeD: {flags: {nope: 1}}}]}", "spec.pools[0].nodeD.flags[nope]"},
		{header + "spec: {nodeD: {nodeSelector: {r: b}}, pools: [{name: a, nodeSelector: {r: a}}]}", "would run nowhere"},
		{header + "spec: {driver: {packages: [{chip: A3, arch: arm64, url: 'http://a.example.com/x'}]}}", "needs a checksum"},
		{strings.Replace(header, "/v1", "/v2", 1) + "spec: {}", "npu.openfuyao.com/v1"},
	} {
		result := renderText(c.text)
		if !result.Findings.HasErrors() || len(result.Objects) > 0 || !strings.Contains(findingsText(result), c.want) {
			t.Errorf("%q gave %d objects, and no error with %q:\n%s", c.text, len(result.Objects), c.want, findingsText(result))
		}
	}
}

func TestAClusterWideMistakeIsReportedOnceHoweverManyPoolsInheritIt(t *testing.T) {
	result := renderText(header + "spec: {driver: {managed: false}, nodeD: {flags: {nope: 1}}, " +
		"pools: [{name: a, chip: A3}, {name: b, chip: 310P}]}")
	if count := strings.Count(findingsText(result), "UnknownFlag"); count != 1 {
		t.Errorf("reported %d times:\n%s", count, findingsText(result))
	}
}

func TestInputPastALimitIsRefusedWithLittleMemory(t *testing.T) {
	laughs := "x-0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		laughs += fmt.Sprintf("x-%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	pools := func(count int) string {
		var list []string
		for i := range count {
			list = append(list, fmt.Sprintf("{name: p%d, nodeSelector: {r: p%[1]d}}", i))
		}
		return "pools: [" + strings.Join(list, ", ") + "]"
	}
	longEnv := func(size int) string { return "{env: [{name: A, value: " + strings.Repeat("x", size) + "}]}" }
	longAnchor := "x-a: &a " + strings.Repeat("x", 1<<20) + "\n"
	const valid = header + "spec: {driver: {managed: false}, "
	for name, c := range map[string]struct{ text, want string }{
		"size":                 {header + "#" + strings.Repeat("x", policy.MaxSize), "larger than 2 MiB"},
		"nesting":              {header + "spec: " + strings.Repeat("[", 100) + strings.Repeat("]", 100), "levels deep"},
		"endless nesting":      {header + "spec: " + strings.Repeat("[", 100_000), "levels deep"},
		"values":               {header + "spec: [" + strings.Repeat("a,", 1_000_000) + "]", "keys and values"},
		"aliases":              {header + laughs + "spec: {}", "aliases expanded"},
		"aliased text":         {header + longAnchor + "spec: [" + strings.Repeat("*a, ", 100) + "]", "MiB of text"},
		"findings":             {header + "spec: {" + strings.Repeat("a: b, ", 5000) + "}", "stopped reading"},
		"pools":                {valid + pools(501) + "}", "the limit is 500"},
		"pools times settings": {valid + "nodeD: " + longEnv(100_000) + ", " + pools(400) + "}", "repeated for 401 pools"},
		"object":               {valid + "clusterd: " + longEnv(600_000) + "}", "larger than 1 MiB"},
		"scheduler aliases":    {valid + "vcscheduler: {schedulerConfigMap: " + fmt.Sprintf("%q", laughs) + "}}", "aliases expanded"},
		"patch aliases":        {valid + "patches: [{target: {}, patch: " + fmt.Sprintf("%q", laughs) + "}]}", "alias"},
		"quantity":             {valid + "nodeD: {resources: {limits: {cpu: 1e999999999}}}}", "expected a quantity"},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		result := renderText(c.text)
		runtime.ReadMemStats(&after)
		if !result.Findings.HasErrors() || !strings.Contains(findingsText(result), c.want) {
			t.Errorf("%s: no error with %q:\n%.500s", name, c.want, findingsText(result))
		}
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 128 {
			t.Errorf("%s: refusing it allocated %d MiB", name, allocated)
		}
	}
}

func FuzzRender(f *testing.F) {
	files, _ := filepath.Glob(filepath.Join(testdata, "*", "*", "policy.yaml"))
	// Other tests render every one of these files.
	for _, file := range files[:fewerIfShort(len(files))] {
		f.Add(read(f, file))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		result := fn.Render(policy.Decode("policy.yaml", data), nil)
		if result.Findings.HasErrors() && len(result.Objects) > 0 {
			t.Errorf("an error came with %d objects", len(result.Objects))
		}
		for _, f := range result.Findings {
			if f.Code == "" || f.Message == "" || f.Fix == "" {
				t.Errorf("an incomplete finding: %#v", f)
			}
		}
	})
}

func TestAnExportFromAClusterRendersUnchanged(t *testing.T) {
	result := renderText(string(read(t, testdata, "export", "policy.yaml")))
	expect(t, filepath.Join(testdata, "export", "findings.txt"), findingsText(result))
	workloads := 0
	for _, o := range result.Objects {
		if isWorkload(o) {
			workloads++
		}
	}
	if workloads != 11 {
		t.Errorf("%d workloads, want the ten that it manages and the agent:\n%s", workloads, findingsText(result))
	}
}
