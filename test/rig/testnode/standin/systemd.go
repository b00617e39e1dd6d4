package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

func systemctl(args []string) error {
	unit := wire.Unit{Name: strings.TrimSuffix(args[len(args)-1], ".service")}
	switch args[0] {
	case "show":
		reply, err := wire.Call("/", wire.Request{Op: wire.Show, Unit: unit})
		state := "inactive"
		if reply.Active {
			state = "active"
		}
		load := "not-found"
		if reply.Loaded {
			load = "loaded"
		}
		fmt.Printf("MainPID=%d\nKillMode=%s\nLoadState=%s\nActiveState=%s\n", reply.PID, reply.KillMode, load, state)
		return err
	case "reset-failed":
		return nil
	case "reboot":
		// It only notes the request. The test decides when the node goes down.
		if exists(wire.RebootFails) {
			return errors.New("call to Reboot failed: Access denied")
		}
		return logCall("systemctl", "reboot")
	case "start", "restart":
		if err := logCall("systemctl", args[0], unit.Name); err != nil {
			return err
		}
		if args[0] == "restart" {
			waitWhile(wire.PauseRestart)
		}
		_, err := wire.Call("/", wire.Request{Op: wire.Restart, Unit: unit})
		return err
	}
	return fmt.Errorf("unknown command verb %s", args[0])
}

func systemdRun(args []string) error {
	end := slices.Index(args, "--")
	unit := wire.Unit{
		Name:           option(args, "--unit"),
		Argv:           args[end+1:],
		RestartOnCrash: slices.Contains(args, "--property=Restart=on-abnormal"),
		KeepsChildren:  slices.Contains(args, "--property=KillMode=process"),
		Transient:      true,
		Counted:        true,
	}
	unit.Log = "/var/log/units/" + unit.Name
	if err := logCall("systemd-run", unit.Name); err != nil {
		return err
	}
	_, err := wire.Call("/", wire.Request{Op: wire.Start, Unit: unit})
	return err
}
