// Package testtool finds and builds the programs that tests run, waits for conditions,
// checks results and follows the guides. It does not import client-go.
package testtool

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// Module is the path of the main module.
const Module = "github.com/npu-render/npu-render"

// Tests change their directory and environment, so both are noted at start-up.
var (
	root, errRoot = findRoot()
	startEnv      = os.Environ()
)

// FindRoot returns the top of the checkout that the process was started in.
func FindRoot() (string, error) { return root, errRoot }

// Root is FindRoot for a test, with optional path elements joined to it.
func Root(tb testing.TB, elem ...string) string {
	tb.Helper()
	Must(tb, errRoot)
	return filepath.Join(append([]string{root}, elem...)...)
}

// findRoot walks up from the working directory, past any nested module. Source
// paths are no help, because -trimpath removes them.
func findRoot() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", fmt.Errorf("find the checkout: %w", err)
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		data, err := os.ReadFile(filepath.Join(dir, "go.mod"))
		if words := bytes.Fields(data); err == nil && len(words) > 1 && string(words[1]) == Module {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%s is not inside a checkout of %s", start, Module)
		}
	}
}
