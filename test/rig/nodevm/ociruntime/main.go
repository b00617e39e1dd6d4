// Command ociruntime stands in for ascend-docker-runtime on the virtual machine. Like the real one it logs each call, marks each
// container, and gives one that sets ASCEND_VISIBLE_DEVICES those cards and the paths in base.list. Then it becomes runc.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"

	"github.com/npu-render/npu-render/internal/ascend"
)

func main() {
	fmt.Fprintln(os.Stderr, "ascend-docker-runtime:", run(os.Args[1:]))
	os.Exit(1)
}

// run returns only if it fails.
func run(args []string) error {
	if err := logCall(args); err != nil {
		return err
	}
	if i := slices.Index(args, "--bundle"); i >= 0 && slices.Contains(args, "create") {
		if err := editBundle(filepath.Join(args[i+1], "config.json")); err != nil {
			return err
		}
	}
	runc, err := exec.LookPath("runc")
	if err != nil {
		return err
	}
	return syscall.Exec(runc, append([]string{runc}, args...), os.Environ())
}

func logCall(args []string) error {
	if err := os.MkdirAll(ascend.RuntimeLogDir, 0o750); err != nil {
		return err
	}
	log, err := os.OpenFile(ascend.RuntimeLogDir+"/runtime-run.log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o640)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(log, args)
	return errors.Join(err, log.Close())
}

func editBundle(config string) error {
	text, err := os.ReadFile(config)
	if err != nil {
		return err
	}
	var spec specs.Spec
	if err := json.Unmarshal(text, &spec); err != nil {
		return err
	}
	spec.Process.Env = append(spec.Process.Env, "ASCEND_DOCKER_RUNTIME=True")
	prefix := ascend.CardDevicePrefix
	if slices.Contains(spec.Process.Env, "ASCEND_RUNTIME_OPTIONS=VIRTUAL") {
		prefix = ascend.VNPUDevicePrefix
	}
	for _, variable := range spec.Process.Env {
		if cards, found := strings.CutPrefix(variable, ascend.VisibleDevicesVariable+"="); found {
			if err := errors.Join(addDevices(spec.Linux, prefix, strings.Split(cards, ",")), addDriver(&spec)); err != nil {
				return err
			}
		}
	}
	if text, err = json.Marshal(spec); err != nil {
		return err
	}
	return os.WriteFile(config, text, 0o600)
}

// addDevices shows a slice under a card's name, as the real runtime does.
func addDevices(linux *specs.Linux, prefix string, cards []string) error {
	paths := []string{ascend.ManagerDevice, ascend.MemoryDevice, ascend.ChannelDevice}
	for _, card := range cards {
		paths = append(paths, prefix+card)
	}
	for _, path := range paths {
		var device unix.Stat_t
		if err := unix.Stat(path, &device); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		major, minor := int64(unix.Major(device.Rdev)), int64(unix.Minor(device.Rdev))
		inside := strings.Replace(path, ascend.VNPUDevicePrefix, ascend.CardDevicePrefix, 1)
		linux.Devices = append(linux.Devices, specs.LinuxDevice{Path: inside, Type: "c", Major: major, Minor: minor})
		linux.Resources.Devices = append(linux.Resources.Devices,
			specs.LinuxDeviceCgroup{Allow: true, Type: "c", Major: &major, Minor: &minor, Access: "rwm"})
	}
	return nil
}

// addDriver needs base.list, and skips the paths in it that are missing.
func addDriver(spec *specs.Spec) error {
	list, err := os.ReadFile("/etc/ascend-docker-runtime.d/base.list")
	for path := range strings.FieldsSeq(string(list)) {
		if _, err := os.Stat(path); err == nil {
			spec.Mounts = append(spec.Mounts, specs.Mount{Destination: path, Source: path, Type: "bind", Options: []string{"rbind", "ro"}})
		}
	}
	return err
}
