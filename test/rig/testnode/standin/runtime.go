package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

var allowedArguments = regexp.MustCompile(`^[A-Za-z0-9_./~ -]+$`)

// ascendRuntime does what Ascend Docker Runtime does for a container without NPUs: it
// writes its log, checks its arguments, and becomes runc. args[0] is its own file.
func ascendRuntime(args []string) error {
	line := strings.Join(args, " ")
	if err := errors.Join(os.MkdirAll(filepath.Dir(wire.RuntimeLog), 0o750), appendLine(wire.RuntimeLog, line)); err != nil {
		return err
	}
	if !allowedArguments.MatchString(line) {
		return errors.New("command error")
	}
	if slices.Contains(args, "start") {
		waitWhile(wire.Pause)
	}
	runc, err := exec.LookPath("runc")
	if err != nil {
		return err
	}
	return syscall.Exec(runc, append([]string{runc}, args[1:]...), os.Environ())
}
