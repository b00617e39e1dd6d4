package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/npu-render/npu-render/test/rig/testnode/smi"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

func packages(program string, args []string) error {
	programs := map[string]string{
		"gcc": "gcc", "make": "make", "pciutils": "lspci", "net-tools": "ifconfig", "e2fsprogs": "chattr lsattr", "util-linux": "rev",
	}
	headers := "kernel-devel-" + wire.Kernel
	if program == "apt-get" {
		headers = "linux-headers-" + wire.Kernel
		maps.Copy(programs, map[string]string{"debianutils": "which", "init-system-helpers": "update-rc.d", "procps": "ps", "udev": "udevadm"})
	} else {
		maps.Copy(programs, map[string]string{"which": "which", "chkconfig": "chkconfig", "procps-ng": "ps", "systemd-udev": "udevadm"})
	}
	files := map[string][]string{headers: {"/lib/modules/" + wire.Kernel + "/build/Makefile"}}
	for name, list := range programs {
		for program := range strings.FieldsSeq(list) {
			files[name] = append(files[name], "/usr/sbin/"+program)
		}
	}
	words := slices.DeleteFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") })
	for _, name := range words[1:] {
		if files[name] == nil {
			return fmt.Errorf("unable to locate package %s", name)
		}
		for _, file := range files[name] {
			if err := write(file, ""); err != nil {
				return err
			}
		}
	}
	return logCall(append([]string{program}, words...)...)
}

// npuSMI prints nothing for the commands that have no topic, such as "npu-smi info".
func npuSMI(args []string) error {
	if exists(wire.SMIFails) || !exists("/dev/davinci_manager") {
		return errors.New("dcmi module initialize failed. ret is -8005")
	}
	if !slices.Contains(args, "-t") {
		return nil
	}
	if args[0] == "set" {
		if err := logCall(append([]string{"npu-smi"}, args...)...); err != nil {
			return err
		}
	}
	return exitCode(smi.Host("/").Run(args, os.Stdin, os.Stdout))
}

// hold keeps a file open until the process is killed.
func hold(args []string) error {
	if len(args) != 1 || !filepath.IsAbs(args[0]) {
		return errors.New("no stand-in by this name")
	}
	if _, err := syscall.Open(args[0], syscall.O_RDONLY, 0); err != nil {
		return err
	}
	fmt.Println("holding")
	for {
		time.Sleep(time.Hour)
	}
}
