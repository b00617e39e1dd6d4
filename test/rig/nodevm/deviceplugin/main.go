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
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testnode/smi"
)

// retry is how often the real plugin tries the kubelet.
const retry = 5 * time.Second

// server offers one resource: the whole cards, or the slices of one template.
type server struct {
	api.UnimplementedDevicePluginServer
	resource string
	devices  []*api.Device
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, func() { os.Exit(0) })
	p, err := newPlugin()
	if err != nil {
		log.Fatal(err)
	}
	for resource, devices := range listDevices(p) {
		go func() {
			for s := (&server{resource: resource, devices: devices}); ; time.Sleep(retry) {
				log.Println(s.serve(ctx))
			}
		}()
	}
	keepPublishing(ctx, p)
}

// newPlugin looks at the chips once, as the real plugin does.
func newPlugin() (*simulation.DevicePlugin, error) {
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
	p := &simulation.DevicePlugin{Node: os.Getenv("NODE_NAME"), Resource: node.Chip910B.Resource(), Slices: map[int][]string{}}
	devices, _ := filepath.Glob(ascend.CardDevicePrefix + "[0-9]*") // The pattern is sound.
	for _, slice := range smi.Host("/").Slices() {
		p.Slices[slice.Chip] = append(p.Slices[slice.Chip], slice.Template)
	}
	p.Cards = len(devices)
	p.Client, err = kubernetes.NewForConfig(config)
	return p, err
}

// listDevices names a card by its number, and a slice by its id and its card's number.
func listDevices(p *simulation.DevicePlugin) map[string][]*api.Device {
	byResource := map[string][]*api.Device{}
	add := func(resource, id string) {
		byResource[resource] = append(byResource[resource], &api.Device{ID: path.Base(resource) + "-" + id, Health: api.Healthy})
	}
	for card := range p.Cards {
		if len(p.Slices[card]) == 0 {
			add(p.Resource, fmt.Sprint(card))
		}
	}
	for _, slice := range smi.Host("/").Slices() {
		template, _ := sharing.FindTemplate(slice.Template)
		add(template.Resource(node.Chip910B), fmt.Sprint(slice.ID, "-", slice.Chip))
	}
	return byResource
}

func keepPublishing(ctx context.Context, p *simulation.DevicePlugin) {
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
func (s *server) serve(ctx context.Context) error {
	name := path.Base(s.resource) + ".sock"
	socket := api.DevicePluginPath + name
	_ = os.Remove(socket) // Listen reports one that stays.
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	service := grpc.NewServer()
	api.RegisterDevicePluginServer(service, s)
	go func() { _ = service.Serve(listener) }()
	defer service.Stop()

	kubelet, err := grpc.NewClient("unix://"+api.KubeletSocket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return err
	}
	defer func() { _ = kubelet.Close() }()
	_, err = api.NewRegistrationClient(kubelet).Register(ctx,
		&api.RegisterRequest{Version: api.Version, Endpoint: name, ResourceName: s.resource})
	for err == nil {
		time.Sleep(time.Second)
		_, err = os.Stat(socket)
	}
	return err
}

func (s *server) GetDevicePluginOptions(context.Context, *api.Empty) (*api.DevicePluginOptions, error) {
	return &api.DevicePluginOptions{}, nil
}

func (s *server) ListAndWatch(_ *api.Empty, stream api.DevicePlugin_ListAndWatchServer) error {
	if err := stream.Send(&api.ListAndWatchResponse{Devices: s.devices}); err != nil {
		return err
	}
	<-stream.Context().Done()
	return nil
}

// Allocate only names the cards or slices. The runtime puts them in the container.
func (s *server) Allocate(_ context.Context, request *api.AllocateRequest) (*api.AllocateResponse, error) {
	var reply api.AllocateResponse
	for _, container := range request.ContainerRequests {
		var numbers []string
		variables := map[string]string{}
		for _, id := range container.DevicesIds {
			number, _, isSlice := strings.Cut(strings.TrimPrefix(id, path.Base(s.resource)+"-"), "-")
			numbers = append(numbers, number)
			if isSlice {
				variables["ASCEND_RUNTIME_OPTIONS"] = "VIRTUAL"
			}
		}
		variables[ascend.VisibleDevicesVariable] = strings.Join(numbers, ",")
		reply.ContainerResponses = append(reply.ContainerResponses, &api.ContainerAllocateResponse{Envs: variables})
	}
	return &reply, nil
}
