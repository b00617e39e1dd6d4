package cli

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/adopt"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/export"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// exit prints err as one line, and returns its exit code.
func (a *app) exit(ctx context.Context, err error) int {
	if err == nil {
		return exit.OK
	}
	code, message := classify(err)
	if ctx.Err() != nil {
		code, message = exit.Interrupted, "interrupted; run the same command to carry on"
	}
	if errors.Is(err, exit.ErrReported) {
		return code
	}
	return exit.Report(a.ErrOut, "error", exit.With(code, errors.New(words.Line(message))), "")
}

// classify gives the errors of the cluster and of the other packages a code and a message.
func classify(err error) (code int, message string) {
	_, unknownName := errors.AsType[*stack.NameError](err)
	request := kube.Unreachable(err)
	switch {
	case exit.Code(err) != exit.Failed:
		return exit.Code(err), err.Error()
	case unknownName:
		return exit.Usage, err.Error()
	case errors.Is(err, stack.ErrNotInstalled):
		const advice = "; apply what npu-render renders, or take over a running stack with kubectl npu export and adopt"
		return exit.NotInstalled, err.Error() + advice
	case errors.Is(err, adopt.ErrNothingToAdopt), errors.Is(err, export.ErrNothingToExport):
		return exit.NotInstalled, err.Error()
	case request != nil:
		return exit.NoAccess, "cannot reach the cluster: " + request.Err.Error()
	case apierrors.IsUnauthorized(err):
		return exit.NoAccess, "the cluster does not accept your credentials; log in again, or check --context"
	case apierrors.IsForbidden(err), errors.Is(err, stack.ErrNoEvidence):
		return exit.NoAccess, "not permitted: " + err.Error()
	}
	return exit.Failed, err.Error()
}
