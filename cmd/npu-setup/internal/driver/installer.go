package driver

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// exitNeedsReboot is the exit code with which Huawei's installers say that they have
// succeeded, but could not reset the cards. With 0 the new version is live, and 1 is a failure.
const exitNeedsReboot = 2

// neverStarted matches what Makeself's header says of a damaged archive, and a shell of a damaged script. Both exit with 2 as well.
var neverStarted = regexp.MustCompile(`(?i)error in (\w+ )?checksums|unexpected archive size|gpg signature|syntax error`)

// runInstaller runs one of Huawei's installers or uninstallers to its end.
func runInstaller(ctx context.Context, h host.Host, argv ...string) (needsReboot bool, err error) {
	if err := awaitEarlierRun(ctx, h, argv[0]); err != nil {
		return false, err
	}
	defer flush(ctx, h)
	h.Log.Info("run " + strings.Join(argv, " "))
	// No timeout: nothing is worse than a firmware flash cut short.
	output, err := h.Run(ctx, host.Command{Argv: argv, Transcript: os.Stderr})
	saysReboot := strings.Contains(strings.ToLower(output), "reboot needed")
	exit, exited := errors.AsType[*exec.ExitError](err)
	if !exited || exit.ExitCode() != exitNeedsReboot {
		return saysReboot, err
	}
	if !saysReboot && neverStarted.MatchString(err.Error()) {
		return false, err
	}
	return true, nil
}

// awaitEarlierRun waits for an installer that has outlived a killed job, as the job's unit lets it.
func awaitEarlierRun(ctx context.Context, h host.Host, installer string) error {
	runsInstaller := func(commandLine string) bool {
		args := strings.Split(h.Text(commandLine), "\x00")
		return slices.Contains(args, installer) && slices.Contains(args, "--quiet")
	}
	for _, commandLine := range h.Glob("/proc/[0-9]*/cmdline") {
		if runsInstaller(commandLine) {
			h.Log.Info("wait for an earlier run of " + installer)
		}
		for runsInstaller(commandLine) {
			if err := step.Pause(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush puts what an installer has written on the disk. The job's note that it is done
// would otherwise get there first, and survive a power cut that the files do not.
func flush(ctx context.Context, h host.Host) {
	if _, err := h.Run(ctx, host.Command{Argv: []string{"sync"}, Timeout: 10 * time.Minute}); err != nil {
		h.Log.Warn("could not flush the installer's files to the disk", "error", err)
	}
}
