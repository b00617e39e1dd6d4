// Package policyfile reads the POLICY argument of a command.
package policyfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/npu-render/npu-render/cmd/internal/kustomization"
	"github.com/npu-render/npu-render/fn/policy"
)

// Name is the file name that marks a directory as ours without a look inside the file.
const Name = "npu-policy.yaml"

// Load reads the policy that arg names: a file, "-" for stdin, or a directory. A
// directory is built if it has a kustomization, and otherwise must hold Name or
// policy.yaml. The error is for what cannot be read; what is wrong in it comes as
// findings.
func Load(arg string, stdin io.Reader) (*policy.Document, error) {
	if arg == "-" {
		return read("<stdin>", stdin)
	}
	if info, err := os.Stat(arg); err == nil && info.IsDir() {
		if kustomization.In(arg) {
			return kustomization.Build(arg)
		}
		for _, name := range []string{Name, "policy.yaml"} {
			if _, err := os.Lstat(filepath.Join(arg, name)); err == nil {
				return open(filepath.Join(arg, name))
			}
		}
		return nil, fmt.Errorf("the directory %s holds neither a kustomization nor policy.yaml nor %s", arg, Name)
	}
	return open(arg)
}

func open(path string) (*policy.Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return read(path, file)
}

func read(name string, r io.Reader) (*policy.Document, error) {
	// One byte past the limit is enough for Decode to refuse it.
	data, err := io.ReadAll(io.LimitReader(r, policy.MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return policy.Decode(name, data), nil
}
