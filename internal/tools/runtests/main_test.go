package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// module makes a module whose one test has that body.
func module(t *testing.T, name, body string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":    {Data: []byte("module " + name + "\ngo 1.26\n")},
		"a_test.go": {Data: []byte("package a\nimport \"testing\"\nfunc TestIt(t *testing.T) { " + body + " }\n")},
	}); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAFailureIsShownAndFailsTheRunWhichEndsWithTheSkips(t *testing.T) {
	testtool.Integration(t)
	skips := module(t, "skips", `t.Log("chatter"); t.Skip("needs root")`)
	for body, want := range map[string]string{
		`t.Log("chatter")`:               "ok  \tfirst",
		`t.Error("wrong sum")`:           "wrong sum\n--- FAIL: TestIt",
		`panic("out of range")`:          "panic: out of range",
		`t.Log("last words"); select {}`: "last words",
		`misspelt()`:                     "undefined: misspelt",
	} {
		var out strings.Builder
		err := run(&out, []string{module(t, "first", body), skips}, []string{"-vet=off", "-timeout=2s", "./..."})
		text, passes := out.String(), strings.HasPrefix(want, "ok")
		if passes && err != nil {
			t.Errorf("%s: %v", body, err)
		}
		if reported := err != nil && strings.Contains(text, "FAIL\tfirst"); !passes && !reported {
			t.Errorf("%s must fail: got %v and:\n%s", body, err, text)
		}
		endsWithSkips := strings.HasSuffix(text, "\nSkipped 1: needs root\n    skips TestIt\n")
		if !strings.Contains(text, want) || strings.Contains(text, "chatter") || !endsWithSkips {
			t.Errorf("%s: want %q, no chatter, and the skips last:\n%s", body, want, text)
		}
	}
}
