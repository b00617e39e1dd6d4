// Package exit turns a command's error into its program's last message and exit code.
// It does not import cobra, which the agent does not link; package cobraexit does.
package exit

import (
	"errors"
	"fmt"
	"io"
)

// The exit codes. Every program has the first three, and only kubectl-npu the others.
const (
	OK           = 0
	Failed       = 1
	Usage        = 2
	NoAccess     = 3
	NotInstalled = 4
	Interrupted  = 130
)

// ErrReported is a failure whose cause the command has already printed.
var ErrReported = errors.New("reported")

type codedError struct {
	error
	code int
}

func (e codedError) Unwrap() error { return e.error }

// With gives err an exit code, and keeps its message. For nil it returns nil.
func With(code int, err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, code}
}

// Usagef returns a mistake in the command line.
func Usagef(format string, args ...any) error { return With(Usage, fmt.Errorf(format, args...)) }

// Code returns OK for nil, the code that With gave the error last, or else Failed.
func Code(err error) int {
	if err == nil {
		return OK
	}
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	return Failed
}

// Report prints "prefix: err" unless err is nil or ErrReported, and returns its code.
// After wrong usage it prints usageHint, if there is one, on a line of its own.
func Report(stderr io.Writer, prefix string, err error, usageHint string) int {
	code := Code(err)
	if err == nil || errors.Is(err, ErrReported) {
		return code
	}
	fmt.Fprintf(stderr, "%s: %v\n", prefix, err)
	if code == Usage && usageHint != "" {
		fmt.Fprintln(stderr, usageHint)
	}
	return code
}
