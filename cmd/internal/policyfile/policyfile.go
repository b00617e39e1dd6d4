// Package policyfile reads the POLICY argument of a command.
package policyfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/npu-render/npu-render/cmd/internal/kustomization"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/fn/policy"
)

// Name is the file name that marks a directory as ours without a look inside the file.
const Name = "npu-policy.yaml"

// Stdin is the name that findings give standard input.
const Stdin = "<stdin>"

// ErrNone is the error for a directory that holds no policy.
var ErrNone = errors.New("neither a kustomization nor policy.yaml nor " + Name)

// Load is Open for a caller that needs only the policy. The findings on a policy
// that was built then name its directory, and no line.
func Load(arg string, stdin io.Reader) (*policy.Document, error) {
	source, err := Open(arg, stdin)
	return source.Document, err
}

// Open reads the policy that arg names: a file, "-" for stdin, or a directory. A
// directory is built if it has a kustomization, and otherwise must hold Name or
// policy.yaml. The error is for what cannot be read; what is wrong in it comes as
// findings.
func Open(arg string, stdin io.Reader) (kustomization.Source, error) {
	if arg == "-" {
		return read(Stdin, stdin)
	}
	if arg != "" && kustomization.In(arg) {
		return kustomization.Build(arg)
	}
	path, err := File(arg)
	if err != nil {
		return kustomization.Source{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return kustomization.Source{}, err
	}
	defer func() { _ = file.Close() }()
	return read(path, file)
}

// File returns the policy file in the directory arg, or arg itself if it is no directory.
func File(arg string) (string, error) {
	if !IsDirectory(arg) {
		return arg, nil
	}
	if file, found := fileIn(arg); found {
		return file, nil
	}
	if clusters := Clusters(arg); clusters != nil {
		return "", fmt.Errorf("the directory %s holds %w; give the folder of one cluster: %s", arg, ErrNone, words.Some(clusters))
	}
	return "", fmt.Errorf("the directory %s holds %w", arg, ErrNone)
}

func fileIn(dir string) (file string, found bool) {
	for _, name := range []string{Name, "policy.yaml"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return filepath.Join(dir, name), true
		}
	}
	return "", false
}

func read(name string, r io.Reader) (kustomization.Source, error) {
	data, err := ReadLimited(name, r)
	if err != nil {
		return kustomization.Source{}, err
	}
	return kustomization.Source{Document: policy.Decode(name, data)}, nil
}

// ReadLimited reads at most one byte past policy.MaxSize, which is enough for the decoder to refuse the input.
func ReadLimited(name string, r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, policy.MaxSize+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return data, nil
}
