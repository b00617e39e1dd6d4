package cli

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/adopt"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// The exit codes.
const (
	exitOK           = 0
	exitFailed       = 1
	exitUsage        = 2
	exitNoAccess     = 3
	exitNotInstalled = 4
	exitInterrupted  = 130
)

// errReported is a failure that the output has already explained.
var errReported = errors.New("reported")

// usageError is a fault in the command line or the policy.
type usageError struct{ error }

// configError is a fault in the kubeconfig.
type configError struct{ error }

// exit prints err as one line, and returns its exit code.
func (a *app) exit(ctx context.Context, err error) int {
	if err == nil {
		return exitOK
	}
	code, message := classify(err)
	if ctx.Err() != nil {
		code, message = exitInterrupted, "interrupted; run the same command to carry on"
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(a.ErrOut, "error:", words.Line(message))
	}
	return code
}

func classify(err error) (code int, message string) {
	switch request := kube.Unreachable(err); {
	case is[*usageError](err), is[*stack.NameError](err):
		return exitUsage, err.Error()
	case is[*configError](err):
		return exitNoAccess, err.Error()
	case errors.Is(err, stack.ErrNotInstalled):
		return exitNotInstalled, err.Error() + "; apply what npu-render renders, or take over a running stack with kubectl npu adopt"
	case errors.Is(err, adopt.ErrNothingToAdopt):
		return exitNotInstalled, err.Error()
	case request != nil:
		return exitNoAccess, "cannot reach the cluster: " + request.Err.Error()
	case apierrors.IsUnauthorized(err):
		return exitNoAccess, "the cluster does not accept your credentials; log in again, or check --context"
	case apierrors.IsForbidden(err):
		return exitNoAccess, "not permitted: " + err.Error()
	}
	return exitFailed, err.Error()
}

func is[E error](err error) bool {
	_, ok := errors.AsType[E](err)
	return ok
}
