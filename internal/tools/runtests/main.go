// Command runtests runs go test in several modules. It prints what go test would,
// and ends with the tests that were skipped and why.
//
//	runtests 'MODULE...' ARGUMENT...
package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

func main() {
	if len(os.Args) < 2 {
		fmt.Fprintln(os.Stderr, "usage: runtests 'MODULE...' [arguments of go test]")
		os.Exit(2)
	}
	if err := run(os.Stdout, strings.Fields(os.Args[1]), os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// run tests every module, also after one has failed.
func run(out io.Writer, modules, args []string) (failures error) {
	r := &report{out: out, verbose: slices.Contains(args, "-v"), held: map[testID][]string{}, skipped: map[string][]testID{}}
	for _, module := range modules {
		if err := testModule(r, module, args); err != nil {
			failures = errors.Join(failures, fmt.Errorf("go test in %s: %w", module, err))
		}
	}
	r.printSkipped()
	return failures
}

func testModule(r *report, module string, args []string) error {
	command := exec.Command("go", append([]string{"test", "-json"}, args...)...)
	command.Dir, command.Stderr = module, os.Stderr
	events, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	return errors.Join(r.read(events), command.Wait())
}
