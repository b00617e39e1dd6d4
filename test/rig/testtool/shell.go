package testtool

import (
	"context"
	"os"
	"os/exec"
	"testing"
	"time"
)

// Shell runs scripts with "sh -e".
type Shell struct {
	// Dir is the working directory, if it is not the test's.
	Dir string
	// Env is added to the test's environment.
	Env []string
}

// Run returns all that a script prints. It ends the test unless the script exits with code.
func (s Shell) Run(tb testing.TB, script string, code int) string {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), 3*Patience)
	defer cancel()
	command := exec.CommandContext(ctx, "sh", "-e", "-c", script)
	command.Dir, command.Env, command.WaitDelay = s.Dir, append(os.Environ(), s.Env...), time.Second
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		tb.Fatalf("%s: got %v, want exit code %d:\n%s", script, err, code, output)
	}
	return string(output)
}
