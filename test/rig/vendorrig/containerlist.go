package vendorrig

import (
	"context"
	"encoding/json"
	"fmt"
	"net"

	containers "github.com/containerd/containerd/api/services/containers/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/anypb"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
	kubelet "k8s.io/kubelet/pkg/types"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// ContainerListSocket answers the two questions by which the exporter learns who holds a card.
// The node's containerd cannot: its CRI has not started the containers.
const ContainerListSocket = "/run/containerd/list.sock"

type containerList struct {
	cri.UnimplementedRuntimeServiceServer
	containers.UnimplementedContainersServer

	server *Server
}

// ServeContainerList listens on ContainerListSocket until the test ends.
func (s *Server) ServeContainerList() {
	s.t.Helper()
	listener, err := net.Listen("unix", s.Path(ContainerListSocket))
	testtool.Must(s.t, err)
	server, list := grpc.NewServer(), &containerList{server: s}
	cri.RegisterRuntimeServiceServer(server, list)
	containers.RegisterContainersServer(server, list)
	s.t.Cleanup(server.Stop)
	go func() { _ = server.Serve(listener) }() // It ends only with Stop.
}

// ListContainers gives the running containers, with the labels that a kubelet sets.
func (l *containerList) ListContainers(context.Context, *cri.ListContainersRequest) (*cri.ListContainersResponse, error) {
	l.server.mutex.Lock()
	defer l.server.mutex.Unlock()
	var reply cri.ListContainersResponse
	for id, c := range l.server.running {
		reply.Containers = append(reply.Containers, &cri.Container{Id: id, State: cri.ContainerState_CONTAINER_RUNNING, Labels: map[string]string{
			kubelet.KubernetesPodNamespaceLabel:  c.Pod.Namespace,
			kubelet.KubernetesPodNameLabel:       c.Pod.Name,
			kubelet.KubernetesContainerNameLabel: c.Spec.Name,
		}})
	}
	return &reply, nil
}

// Get gives what a container was started with.
func (l *containerList) Get(_ context.Context, request *containers.GetContainerRequest) (*containers.GetContainerResponse, error) {
	l.server.mutex.Lock()
	c := l.server.running[request.ID]
	l.server.mutex.Unlock()
	if c == nil {
		return nil, fmt.Errorf("no container %s runs", request.ID)
	}
	spec, err := json.Marshal(l.server.spec(c.Container))
	return &containers.GetContainerResponse{Container: &containers.Container{ID: request.ID, Spec: &anypb.Any{Value: spec}}}, err
}
