package engine

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"syscall"
	"time"

	containers "github.com/containerd/containerd/api/services/containers/v1"
	namespaces "github.com/containerd/containerd/api/services/namespaces/v1"
	tasks "github.com/containerd/containerd/api/services/tasks/v1"
	"github.com/containerd/containerd/api/types/runc/options"
	specs "github.com/opencontainers/runtime-spec/specs-go"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"
)

// The trial's container is in a containerd namespace of its own, where the kubelet does not see it.
const (
	trialNamespace = "npu-setup"
	trialID        = "npu-setup-trial"
	trialTimeout   = 2 * time.Minute
)

// Trial is a container that shows whether an OCI runtime works. It needs no image.
type Trial struct {
	// Runtime is the runtime's program; "" is runc.
	Runtime string
	// Root is the host's directory that becomes the container's root, and Argv a command in it.
	Root string
	Argv []string
}

// Try has the engine run a trial through its own shim, as it would a pod's container, and
// changes no configuration. It returns nil only if the command has run and exited with 0.
func (e *Engine) Try(ctx context.Context, trial Trial) error {
	if err := e.EndTrial(ctx); err != nil {
		return err
	}
	err := e.inTrialNamespace(ctx, func(ctx context.Context, conn *grpc.ClientConn) error {
		container, err := e.trialContainer(trial)
		if err != nil {
			return err
		}
		if _, err := containers.NewContainersClient(conn).Create(ctx, &containers.CreateContainerRequest{Container: container}); err != nil {
			return err
		}
		return runTrialTask(ctx, tasks.NewTasksClient(conn))
	})
	if err != nil {
		err = errors.New(status.Convert(err).Message())
	}
	return errors.Join(err, e.EndTrial(context.WithoutCancel(ctx)))
}

func (e *Engine) inTrialNamespace(ctx context.Context, do func(context.Context, *grpc.ClientConn) error) error {
	conn, _, err := dial(e.host, e.Endpoint)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	return do(metadata.AppendToOutgoingContext(ctx, "containerd-namespace", trialNamespace), conn)
}

func (e *Engine) trialContainer(trial Trial) (*containers.Container, error) {
	const nobody = 65534
	spec, specErr := json.Marshal(specs.Spec{
		Version: "1.0.2",
		Root:    &specs.Root{Path: trial.Root, Readonly: true},
		Process: &specs.Process{
			Args: trial.Argv, Env: []string{"HOME=/"}, Cwd: "/", User: specs.User{UID: nobody, GID: nobody}, NoNewPrivileges: true,
		},
		Mounts: []specs.Mount{
			{Destination: "/proc", Type: "proc", Source: "proc"},
			{Destination: "/dev", Type: "tmpfs", Source: "tmpfs", Options: []string{"mode=755"}},
		},
		Linux: &specs.Linux{
			CgroupsPath: "/" + trialID,
			Namespaces: []specs.LinuxNamespace{
				{Type: specs.MountNamespace}, {Type: specs.PIDNamespace}, {Type: specs.IPCNamespace}, {Type: specs.NetworkNamespace},
			},
		},
	})
	settings := &options.Options{BinaryName: trial.Runtime, NoPivotRoot: e.Live.Handlers[e.Live.Default].Options.NoPivotRoot}
	encoded, settingsErr := proto.Marshal(settings)
	// containerd finds a type by these exact names, without the prefix that anypb.New adds.
	return &containers.Container{
		ID:   trialID,
		Spec: &anypb.Any{TypeUrl: "types.containerd.io/opencontainers/runtime-spec/1/Spec", Value: spec},
		Runtime: &containers.Container_Runtime{
			Name: runcShim, Options: &anypb.Any{TypeUrl: string(proto.MessageName(settings)), Value: encoded},
		},
	}, errors.Join(specErr, settingsErr)
}

func runTrialTask(ctx context.Context, client tasks.TasksClient) error {
	if _, err := client.Create(ctx, &tasks.CreateTaskRequest{ContainerID: trialID}); err != nil {
		return err
	}
	if _, err := client.Start(ctx, &tasks.StartRequest{ContainerID: trialID}); err != nil {
		return err
	}
	ended, err := client.Wait(ctx, &tasks.WaitRequest{ContainerID: trialID})
	if err != nil {
		return err
	}
	if ended.ExitStatus != 0 {
		return fmt.Errorf("the container exited with %d", ended.ExitStatus)
	}
	// A runtime that cannot delete a container would leave every pod terminating.
	_, err = client.Delete(ctx, &tasks.DeleteTaskRequest{ContainerID: trialID})
	return err
}

// EndTrial deletes whatever a trial has left in the engine, as when its pod was killed.
func (e *Engine) EndTrial(ctx context.Context) error {
	return e.inTrialNamespace(ctx, func(ctx context.Context, conn *grpc.ClientConn) error {
		client := tasks.NewTasksClient(conn)
		if _, err := client.Kill(ctx, &tasks.KillRequest{ContainerID: trialID, Signal: uint32(syscall.SIGKILL)}); err == nil {
			_, _ = client.Wait(ctx, &tasks.WaitRequest{ContainerID: trialID}) // Delete reports a task that lives on.
		}
		_, err := client.Delete(ctx, &tasks.DeleteTaskRequest{ContainerID: trialID})
		if isGone(err) {
			_, err = containers.NewContainersClient(conn).Delete(ctx, &containers.DeleteContainerRequest{ID: trialID})
		}
		if !isGone(err) {
			return fmt.Errorf("could not delete the container %s in containerd's namespace %s: %w", trialID, trialNamespace, err)
		}
		// This fails for a namespace that is gone, or that holds something of someone else's.
		_, _ = namespaces.NewNamespacesClient(conn).Delete(ctx, &namespaces.DeleteNamespaceRequest{Name: trialNamespace})
		return nil
	})
}

func isGone(deletion error) bool { return deletion == nil || status.Code(deletion) == codes.NotFound }
