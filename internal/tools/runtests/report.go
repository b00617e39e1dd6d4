package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// testID names a test, or a package if Test is empty.
type testID struct{ Package, Test string }

// event is one line of go test -json.
type event struct {
	testID
	Action, Output string
}

type report struct {
	out     io.Writer
	verbose bool
	// held is the output of the tests that have not ended.
	held map[testID][]string
	// skipped lists the tests by reason.
	skipped map[string][]testID
}

// logEntry matches the start of what t.Log or t.Skip prints.
var logEntry = regexp.MustCompile(`^\s+\S+\.go:\d+: `)

func (r *report) read(events io.Reader) error {
	for decoder := json.NewDecoder(events); ; {
		var e event
		if err := decoder.Decode(&e); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			_, copyErr := io.Copy(r.out, io.MultiReader(decoder.Buffered(), events))
			return errors.Join(err, copyErr)
		}
		if r.verbose {
			fmt.Fprint(r.out, e.Output)
		}
		if e.Test == "" {
			r.packageEvent(e)
		} else {
			r.testEvent(e)
		}
	}
}

func (r *report) print(lines ...string) {
	if !r.verbose {
		fmt.Fprint(r.out, strings.Join(lines, ""))
	}
}

func (r *report) packageEvent(e event) {
	// After a timeout or an exit, the tests that were running never end.
	if strings.HasPrefix(e.Output, "FAIL") {
		for id, lines := range r.held {
			if id.Package == e.Package {
				r.print(lines...)
				delete(r.held, id)
			}
		}
	}
	if e.Output != "PASS\n" {
		r.print(e.Output)
	}
}

func (r *report) testEvent(e event) {
	lines := r.held[e.testID]
	switch e.Action {
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") {
			r.held[e.testID] = append(lines, e.Output)
		}
		return
	case "fail":
		r.print(lines...)
	case "skip":
		reason := skipReason(lines)
		r.skipped[reason] = append(r.skipped[reason], e.testID)
	case "pass":
	default:
		return
	}
	delete(r.held, e.testID)
}

// skipReason is the first line of a skipped test's last log entry.
func skipReason(lines []string) string {
	for _, line := range slices.Backward(lines) {
		if place := logEntry.FindString(line); place != "" {
			return strings.TrimSpace(line[len(place):])
		}
	}
	return "no reason given"
}

func (r *report) printSkipped() {
	if len(r.skipped) == 0 {
		fmt.Fprintln(r.out, "\nNo test was skipped.")
	}
	for _, reason := range slices.Sorted(maps.Keys(r.skipped)) {
		fmt.Fprintf(r.out, "\nSkipped %d: %s\n", len(r.skipped[reason]), reason)
		for _, id := range r.skipped[reason] {
			fmt.Fprintf(r.out, "    %s %s\n", id.Package, id.Test)
		}
	}
}
