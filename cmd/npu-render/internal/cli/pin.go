package cli

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/kustomization"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/pin"
	"github.com/npu-render/npu-render/fn/policy"
)

func newPin() *cobra.Command {
	return &cobra.Command{
		Use:   "pin POLICY",
		Short: "Write image digests into a policy",
		Long: `Read lines such as name:tag@sha256:... on standard input, and set them in the policy's
spec.images.digests. The rest of the file stays as it was saved, comments included, and
after any error so does all of it. For an overlay, give the base's policy or a merge patch.

Pin the digest of the multi-architecture index, which crane gives without --platform.`,
		Example: `  npu-render images policy.yaml | while read -r i; do echo "${i%@*}@$(crane digest "$i")"; done | npu-render pin policy.yaml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "-" {
				return exit.Usagef("give one POLICY, as a file; standard input is for the digests")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runPin(cmd, args[0]) },
	}
}

func runPin(cmd *cobra.Command, arg string) error {
	// The whole input comes first: the command that writes it may still be reading the policy.
	digests, err := pin.Read(cmd.InOrStdin())
	if err != nil {
		return fmt.Errorf("standard input: %w", err)
	}
	if kustomization.In(arg) {
		return fmt.Errorf("%s is built from several files; give the one to write to: the base's policy, or a merge patch", arg)
	}
	name, err := policyfile.File(arg)
	if err != nil {
		return err
	}
	saved, err := readSaved(name)
	if err != nil {
		return err
	}
	doc := policy.Decode(name, saved.data)
	if findings := doc.Report(nil); doc.Policy == nil || findings.HasErrors() {
		return new(renderer).report(cmd, kustomization.Source{Document: doc}, findings)
	}
	changes, err := digests.Changes(doc.Policy.Spec.Images.Digests, renderUnpinned(doc).Images)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if len(changes) > 0 {
		if err := saved.pin(cmd, doc, changes); err != nil {
			return fmt.Errorf("%s is unchanged: %w", name, err)
		}
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s written, %d already there\n",
		name, words.Count(len(changes), "digest"), len(digests)-len(changes))
	return err
}

// savedFile is a policy's file, with any links to it resolved.
type savedFile struct {
	path string
	mode fs.FileMode
	data []byte
}

func readSaved(name string) (savedFile, error) {
	info, err := os.Stat(name)
	if err != nil {
		return savedFile{}, err
	}
	if !info.Mode().IsRegular() || info.Size() > policy.MaxSize {
		return savedFile{}, fmt.Errorf("%s is not a regular file of at most %d MiB", name, policy.MaxSize>>20)
	}
	saved := savedFile{mode: info.Mode().Perm()}
	if saved.path, err = filepath.EvalSymlinks(name); err == nil {
		saved.data, err = os.ReadFile(saved.path)
	}
	return saved, err
}

// pin writes the digests, and warns of those that no pod would use.
func (s savedFile) pin(cmd *cobra.Command, doc *policy.Document, digests pin.Digests) error {
	if s.mode&0o200 == 0 {
		return fs.ErrPermission // Replacing a file needs no right to write to it.
	}
	edited, err := pin.Write(doc, s.data, digests)
	if err != nil {
		return err
	}
	if err := replaceFile(s.path, s.mode, bytes.NewReader(edited)); err != nil {
		return err
	}
	doc = policy.Decode(doc.File, edited)
	warnings := slices.DeleteFunc(renderUnpinned(doc).Findings, func(f policy.Finding) bool {
		return f.Severity != policy.Warning || !strings.HasPrefix(f.Field, "spec.images.digests")
	})
	_ = new(renderer).report(cmd, kustomization.Source{Document: doc}, warnings) // The file is written, whatever becomes of these.
	return nil
}
