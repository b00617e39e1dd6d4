package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"

	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

// loaded follows systemd, which keeps a transient unit, and so its name, for as long as any process of it lives.
func (p *process) loaded() bool {
	if !p.unit.Transient || p.active() {
		return true
	}
	all, _ := procfs.AllProcs()
	return slices.ContainsFunc(all, func(other procfs.Proc) bool {
		stat, err := other.Stat()
		return err == nil && stat.PGRP == p.pid && stat.State != "Z"
	})
}

// cutPower kills the processes of every unit.
func (m *manager) cutPower() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.off.Store(true)
	for _, p := range m.units {
		p.stopped.Store(true)
		if p.active() || p.unit.KeepsChildren {
			_ = syscall.Kill(-p.pid, syscall.SIGKILL)
		}
	}
}

// boot starts the engine and the enabled units side by side, as systemd does with units that are not ordered.
func (m *manager) boot() error {
	m.mutex.Lock()
	before := slices.Collect(maps.Values(m.units))
	maps.DeleteFunc(m.units, func(_ string, p *process) bool { return p.unit.Transient })
	m.mutex.Unlock()
	for _, p := range before {
		<-p.done
	}
	// Of all that a real boot takes from /run, only this matters.
	err := errors.Join(loseUnsynced(), os.RemoveAll(hostrecord.LayoutPath), loadDevices())
	m.off.Store(false)
	for _, p := range before {
		if p.unit.Socket != "" {
			_, spawnErr := m.spawn(p.unit)
			err = errors.Join(err, spawnErr)
		}
	}
	enabled, _ := filepath.Glob("/etc/systemd/system/multi-user.target.wants/*.service")
	for _, file := range enabled {
		err = errors.Join(err, runOneshot(file))
	}
	return err
}

// runOneshot runs the ExecStart line of a unit file. A link that leads nowhere is passed over.
func runOneshot(file string) error {
	text, _ := os.ReadFile(file)
	for line := range strings.Lines(string(text)) {
		if command, ok := strings.CutPrefix(line, "ExecStart="); ok {
			argv := strings.Fields(strings.TrimPrefix(command, "-"))
			if output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
				return fmt.Errorf("%s: %w: %s", file, err, output)
			}
		}
	}
	return nil
}

// writeUnsynced writes a file as a shell script does, with no fsync.
func writeUnsynced(path, text string) error {
	return errors.Join(appendLine(wire.Unsynced, path), write(path, text))
}

// loseUnsynced leaves those files empty, as a file system with delayed allocation does after a crash.
func loseUnsynced() error {
	paths, _ := os.ReadFile(wire.Unsynced)
	for path := range strings.FieldsSeq(string(paths)) {
		_ = os.Truncate(path, 0) // The cut may have come before the file was made.
	}
	return os.RemoveAll(wire.Unsynced)
}
