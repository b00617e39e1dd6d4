// Command deviceplugin stands in for the vendor's device plugin on the virtual machine. It registers with the real kubelet, and again when
// that restarts. What it publishes about the cards is the work of package simulation.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/signal"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	api "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/simulation"
)

// retry is how often the real plugin tries the kubelet.
const retry = 5 * time.Second

type plugin struct {
	api.UnimplementedDevicePluginServer
	simulation.DevicePlugin
	cards []*api.Device
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { os.Exit(0) })
	p, err := newPlugin()
	if err != nil {
		log.Fatal(err)
	}
	go p.keepPublishing(ctx)
	for ; ; time.Sleep(retry) {
		log.Println(p.serve(ctx))
	}
}

func newPlugin() (*plugin, error) {
	// Without the mark the real plugin hands out devices itself, which this one cannot.
	if os.Getenv("ASCEND_DOCKER_RUNTIME") != "True" {
		return nil, errors.New("this container does not run under the Ascend runtime")
	}
	// The device stays open for as long as the plugin runs.
	if _, err := syscall.Open(ascend.ManagerDevice, syscall.O_RDONLY, 0); err != nil {
		return nil, fmt.Errorf("open %s: %w", ascend.ManagerDevice, err)
	}
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, err
	}
	p := &plugin{DevicePlugin: simulation.DevicePlugin{Node: os.Getenv("NODE_NAME"), Resource: node.Chip910B.Resource()}}
	devices, _ := filepath.Glob(ascend.CardDevicePrefix + "[0-9]*") // The pattern is sound.
	for _, device := range devices {
		p.cards = append(p.cards, &api.Device{ID: p.cardPrefix() + strings.TrimPrefix(device, ascend.CardDevicePrefix), Health: api.Healthy})
	}
	p.Cards = len(devices)
	p.Client, err = kubernetes.NewForConfig(config)
	return p, err
}

func (p *plugin) cardPrefix() string { return path.Base(p.Resource) + "-" }

func (p *plugin) keepPublishing(ctx context.Context) {
	for {
		pause := 5 * time.Minute
		if err := errors.Join(p.Annotate(ctx, simulation.Health{}), p.Publish(ctx, simulation.Health{}, time.Now())); err != nil {
			log.Println(err)
			pause = retry
		}
		time.Sleep(pause)
	}
}

// serve returns when it cannot register, or when a starting kubelet has deleted the plugin's socket.
func (p *plugin) serve(ctx context.Context) error {
	name := path.Base(p.Resource) + ".sock"
	socket := api.DevicePluginPath + name
	_ = os.Remove(socket) // Listen reports one that stays.
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	server := grpc.NewServer()
	api.RegisterDevicePluginServer(server, p)
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	kubelet, err := grpc.NewClient("unix://"+api.KubeletSocket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer func() { _ = kubelet.Close() }()
	_, err = api.NewRegistrationClient(kubelet).Register(ctx,
		&api.RegisterRequest{Version: api.Version, Endpoint: name, ResourceName: p.Resource})
	for err == nil {
		time.Sleep(time.Second)
		_, err = os.Stat(socket)
	}
	return err
}

func (p *plugin) GetDevicePluginOptions(context.Context, *api.Empty) (*api.DevicePluginOptions, error) {
	return &api.DevicePluginOptions{}, nil
}

func (p *plugin) ListAndWatch(_ *api.Empty, stream api.DevicePlugin_ListAndWatchServer) error {
	if err := stream.Send(&api.ListAndWatchResponse{Devices: p.cards}); err != nil {
		return err
	}
	<-stream.Context().Done()
	return nil
}

// Allocate only names the cards. The runtime puts them in the container.
func (p *plugin) Allocate(_ context.Context, request *api.AllocateRequest) (*api.AllocateResponse, error) {
	var reply api.AllocateResponse
	for _, container := range request.ContainerRequests {
		numbers := strings.ReplaceAll(strings.Join(container.DevicesIds, ","), p.cardPrefix(), "")
		reply.ContainerResponses = append(reply.ContainerResponses,
			&api.ContainerAllocateResponse{Envs: map[string]string{ascend.VisibleDevicesVariable: numbers}})
	}
	return &reply, nil
}
