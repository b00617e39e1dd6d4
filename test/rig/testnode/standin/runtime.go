package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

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
	for slices.Contains(args, "start") && exists(wire.Pause) {
		time.Sleep(10 * time.Millisecond)
	}
	runc, err := exec.LookPath("runc")
	if err != nil {
		return err
	}
	return syscall.Exec(runc, append([]string{runc}, args[1:]...), os.Environ())
}

// k3sProgram is the supervisor under k3s's name. With a log file, k3s runs itself once more.
func k3sProgram(args []string) error {
	if args[0] == "--version" {
		version, err := os.ReadFile(wire.K3sVersion)
		_, printErr := os.Stdout.WriteString("k3s version " + string(version) + " (1a2b3c4d)\ngo version go1.20.6\n")
		return errors.Join(err, printErr)
	}
	if args[0] != "--log" {
		return supervise(args[0])
	}
	command := exec.CommandContext(context.Background(), os.Args[0], args[1:]...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	return command.Run()
}
