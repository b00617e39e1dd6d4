// Package git asks Git questions. Every command that is used only reads.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Dir is where Git runs. The empty one is the working directory.
type Dir string

// Run returns a command's output. The error holds Git's own words, if it had any.
func (d Dir) Run(ctx context.Context, stdin string, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "git", args...)
	// A partial clone would otherwise fetch what it lacks.
	cmd.Env = append(os.Environ(), "GIT_NO_LAZY_FETCH=1")
	cmd.Dir, cmd.Stdin, cmd.Stderr = string(d), strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil && stderr.Len() > 0 {
		err = errors.New(strings.TrimSpace(stderr.String()))
	}
	if err != nil {
		return nil, fmt.Errorf("git %s: %w", args[0], err)
	}
	return out, nil
}

// Line returns the one line that a command prints.
func (d Dir) Line(ctx context.Context, args ...string) (string, error) {
	out, err := d.Run(ctx, "", args...)
	return strings.TrimSuffix(string(out), "\n"), err
}
