package host

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"strings"
	"syscall"
	"time"
)

// SearchPath is where the host's programs are looked for.
const SearchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Find returns the first program of that name in a PATH-style list, or "".
func (h Host) Find(name, searchPath string) string {
	for dir := range strings.SplitSeq(searchPath, ":") {
		candidate := path.Join("/", dir, name)
		if info, err := os.Stat(h.Local(candidate)); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return candidate
		}
	}
	return ""
}

// Command is a run of one of the host's programs.
type Command struct {
	// Argv[0] is an absolute path, or a name in SearchPath.
	Argv []string
	// Name, if set, is what the program is told it was called.
	Name string
	Env  []string
	// Input is its standard input.
	Input string
	// Files become descriptors 3 and up.
	Files []*os.File
	// Timeout of 0 means none.
	Timeout time.Duration
	// Transcript, if set, also gets everything that the program prints.
	Transcript io.Writer
}

// Run runs a program with the host's root as its own, and returns its standard
// output, also if it fails. An error quotes the end of what the program said.
func (h Host) Run(ctx context.Context, c Command) (string, error) {
	program := c.Argv[0]
	if !path.IsAbs(program) {
		program = h.Find(program, SearchPath)
		if program == "" {
			return "", fmt.Errorf("the host has no %s", c.Argv[0])
		}
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("no answer within %s", c.Timeout))
		defer cancel()
	}
	var stdout, stderr bytes.Buffer
	transcript := cmp.Or(c.Transcript, io.Discard)
	command := exec.CommandContext(ctx, program, c.Argv[1:]...)
	command.Args[0] = cmp.Or(c.Name, program)
	command.Env = append([]string{"PATH=" + SearchPath, "HOME=/root", "LC_ALL=C"}, c.Env...)
	command.Dir, command.ExtraFiles = "/", c.Files
	if c.Input != "" {
		command.Stdin = strings.NewReader(c.Input)
	}
	command.Stdout, command.Stderr = io.MultiWriter(&stdout, transcript), io.MultiWriter(&stderr, transcript)
	command.WaitDelay = 5 * time.Second // An installer may leave a daemon that keeps its output open.
	if h.Root != "/" {
		command.SysProcAttr = &syscall.SysProcAttr{Chroot: h.Root}
	}
	// A process stuck in a wedged driver ignores even SIGKILL, so it is not waited for.
	done := make(chan error, 1)
	go func() { done <- command.Run() }()
	select {
	case <-ctx.Done():
		return "", fmt.Errorf("%s: %w", path.Base(program), context.Cause(ctx))
	case err := <-done:
		succeeded := command.ProcessState != nil && command.ProcessState.Success()
		if err != nil && !succeeded {
			return stdout.String(), fmt.Errorf("%s: %w%s", path.Base(program), err, EndOfOutput(cmp.Or(stderr.String(), stdout.String())))
		}
		return stdout.String(), nil
	}
}

// EndOfOutput quotes a program's last words on one line, after a colon. It returns "" if there are none.
func EndOfOutput(output string) string {
	const most = 300
	words := strings.Join(strings.Fields(output), " ")
	if words == "" {
		return ""
	}
	return ": " + strings.ToValidUTF8(words[max(0, len(words)-most):], "")
}
