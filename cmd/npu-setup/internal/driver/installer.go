package driver

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
)

// exitNeedsReboot is the exit code with which Huawei's installers say that they have
// succeeded, but could not reset the cards. With 0 the new version is live, and 1 is a failure.
const exitNeedsReboot = 2

// neverStarted matches what Makeself's header says of a damaged archive, and a shell of a damaged script. Both exit with 2 as well.
var neverStarted = regexp.MustCompile(`(?i)error in (\w+ )?checksums|unexpected archive size|gpg signature|syntax error`)

// runInstaller runs one of Huawei's installers or uninstallers to its end.
func runInstaller(ctx context.Context, h host.Host, argv ...string) (needsReboot bool, err error) {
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
