package testtool

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// Must ends the test on an error.
func Must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Value is Must for a call that also returns a value: Value(os.ReadFile(name))(t).
func Value[T any](value T, err error) func(testing.TB) T {
	return func(tb testing.TB) T {
		tb.Helper()
		Must(tb, err)
		return value
	}
}

// Diff returns an error unless got and want are equal. Empty equals nil.
func Diff[T any](what string, got, want T) error {
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		return fmt.Errorf("%s (-want +got):\n%s", what, diff)
	}
	return nil
}

// Equal fails the test, and lets it go on, if Diff finds a difference.
func Equal[T any](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if err := Diff(what, got, want); err != nil {
		tb.Error(err)
	}
}

// Words joins a text's words with single spaces, so that the width of columns does not matter.
func Words(text string) string { return strings.Join(strings.Fields(text), " ") }

// Contains fails the test, and lets it go on, for each phrase that text lacks.
func Contains(tb testing.TB, text string, phrases ...string) {
	tb.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			tb.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

// ReadFile returns the text of a file.
func ReadFile(tb testing.TB, path string) string {
	tb.Helper()
	return string(Value(os.ReadFile(path))(tb))
}
