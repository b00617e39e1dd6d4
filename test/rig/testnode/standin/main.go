// Command standin plays every program of a test node that cannot be the real one:
// init and the service manager, the account and package tools, Huawei's
// installers and npu-smi, and the distributions that wrap containerd.
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

func main() {
	args := os.Args
	if filepath.Base(args[0]) == filepath.Base(wire.Program) {
		args = args[1:]
	}
	err := run(filepath.Base(args[0]), args[1:])
	if code, ok := errors.AsType[exitCode](err); ok {
		os.Exit(int(code))
	}
	if err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", args[0], err)
		os.Exit(1)
	}
}

// exitCode ends the program with that code, and no message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit status ", int(c)) }

func run(name string, args []string) error {
	if name == "init" {
		return boot(args[0], args[1:])
	}
	// It also runs in a job's container.
	if name == "npu-smi" {
		return npuSMI(args)
	}
	if !exists(wire.Program) {
		return errors.New("this is not a test node")
	}
	switch name {
	case "container":
		return enterContainer(args[0])
	case "supervise":
		return supervise(args[0])
	case "k3s":
		return k3sProgram(args)
	case "ascend-runtime":
		return ascendRuntime(args)
	case "systemctl":
		return systemctl(args)
	case "systemd-run":
		return systemdRun(args)
	case "sync":
		return os.RemoveAll(wire.Unsynced)
	case "dpkg":
		return logCall(append([]string{name}, args...)...)
	case "env":
		return syscall.Exec(args[0], args, os.Environ())
	case "installer":
		return install(args[0], args[1:])
	case "uninstaller":
		return errors.Join(logCall(append([]string{"uninstall"}, args...)...), uninstall())
	case "load":
		return loadDevices()
	case "getent", "groupadd", "useradd", "usermod":
		return accounts(name, args)
	case "apt-get", "dnf":
		return packages(name, args)
	default:
		return hold(args)
	}
}

func logCall(words ...string) error { return appendLine(wire.Calls, strings.Join(words, " ")) }

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}

func write(path, text string) error {
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// option returns the value of an argument of the form name=value.
func option(args []string, name string) string {
	for _, arg := range args {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value
		}
	}
	return ""
}

// waitWhile returns once a file that a test has made is gone.
func waitWhile(path string) {
	for exists(path) {
		time.Sleep(10 * time.Millisecond)
	}
}
