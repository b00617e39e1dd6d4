package step

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

const lockPath = hostrecord.Dir + "/lock"

// Locked calls do with the host's lock and record. While it waits, it logs what the host is busy with. A dry run takes no lock.
func Locked(ctx context.Context, h host.Host, component node.Component, do func(context.Context, *Run) error) error {
	return locked(ctx, h, component, "", do)
}

// lockedForOwnWork is Locked for a caller that waits for its own step's work, and so does not log that.
func lockedForOwnWork(ctx context.Context, h host.Host, component node.Component, do func(context.Context, *Run) error) error {
	return locked(ctx, h, component, component, do)
}

func locked(ctx context.Context, h host.Host, component, notLogged node.Component, do func(context.Context, *Run) error) error {
	if !h.DryRun() {
		lock, err := acquire(ctx, h, notLogged)
		if err != nil {
			return fmt.Errorf("taking the host's lock: %w", err)
		}
		defer func() { _ = lock.Close() }()
	}
	record, err := hostrecord.Read(h.Root)
	if err != nil {
		return fmt.Errorf("%w; use the release that wrote it, or move it away, after which npu-setup no longer knows what it has changed", err)
	}
	return do(ctx, &Run{Host: h, Entry: record.Steps[component], component: component, record: record})
}

func acquire(ctx context.Context, h host.Host, notLogged node.Component) (*os.File, error) {
	if err := os.MkdirAll(h.Local(hostrecord.Dir), 0o755); err != nil {
		return nil, err
	}
	// Only root may open the file, so no other user can take the lock and block every step.
	lock, err := os.OpenFile(h.Local(lockPath), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for logged := ""; ; {
		err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return lock, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			if busy := busyWith(h, notLogged); busy != "" && busy != logged {
				h.Log.Info("waiting for the host's lock", "busy", busy)
				logged = busy
			}
			err = Pause(ctx)
		}
		if err != nil {
			return nil, errors.Join(err, lock.Close())
		}
	}
}

// busyWith quotes the steps that the record shows in progress, other than notLogged.
func busyWith(h host.Host, notLogged node.Component) string {
	record, _ := hostrecord.Read(h.Root) // Whoever gets the lock reports a record that cannot be read.
	var busy []string
	for component, entry := range record.Steps {
		if entry.State == node.StepInProgress && component != notLogged {
			busy = append(busy, fmt.Sprintf("%s: %s", component, entry.Message))
		}
	}
	slices.Sort(busy)
	return strings.Join(busy, "; ")
}
