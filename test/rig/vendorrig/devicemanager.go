package vendorrig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	deviceplugin "k8s.io/kubelet/pkg/apis/deviceplugin/v1beta1"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1alpha1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const podResourcesSocket = "/var/lib/kubelet/pod-resources/kubelet.sock"

// deviceManager is the part of a kubelet that talks to a device plugin. It allocates NPUs, and only counts any other resource.
type deviceManager struct {
	deviceplugin.UnimplementedRegistrationServer
	podresources.UnimplementedPodResourcesListerServer

	client kubernetes.Interface
	node   string
	host   *hosttree.Host
	// lifetime ends with the test.
	lifetime context.Context

	// admitting lets one pod in at a time. The plugin lists the pods' resources while it
	// allocates, so mutex is not held for that long.
	admitting sync.Mutex
	mutex     sync.Mutex
	// endpoints holds the latest registration of each resource.
	endpoints map[string]*endpoint
	grants    map[types.UID]grant
}

// endpoint is where a plugin serves one resource.
type endpoint struct {
	plugin  deviceplugin.DevicePluginClient
	healthy []string
	gone    bool
}

// grant is what a pod was given.
type grant struct {
	containers map[string]allocation
	// scheduled is the pod's annotation with the resource's name, as it was before the plugin could rewrite it.
	scheduled string
}

// allocation is what one container was given.
type allocation struct {
	resource string
	ids      []string
	response *deviceplugin.ContainerAllocateResponse
}

func (g grant) ids() (ids []string) {
	for _, given := range g.containers {
		ids = append(ids, given.ids...)
	}
	return ids
}

// serve listens on the kubelet's two sockets until the lifetime ends.
func (m *deviceManager) serve() error {
	server := grpc.NewServer()
	context.AfterFunc(m.lifetime, server.Stop)
	deviceplugin.RegisterRegistrationServer(server, m)
	podresources.RegisterPodResourcesListerServer(server, m)
	for _, socket := range []string{deviceplugin.KubeletSocket, podResourcesSocket} {
		listener, err := net.Listen("unix", m.host.Path(socket))
		if err != nil {
			return err
		}
		go func() { _ = server.Serve(listener) }() // It ends only with Stop.
	}
	return nil
}

// Register starts to follow a plugin's devices.
func (m *deviceManager) Register(_ context.Context, request *deviceplugin.RegisterRequest) (*deviceplugin.Empty, error) {
	socket := m.host.Path(path.Join(deviceplugin.DevicePluginPath, request.Endpoint))
	conn, err := grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		return nil, err
	}
	plugin := deviceplugin.NewDevicePluginClient(conn)
	stream, err := plugin.ListAndWatch(m.lifetime, &deviceplugin.Empty{})
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	serving := &endpoint{plugin: plugin}
	m.endpoints[request.ResourceName] = serving
	go func() {
		m.follow(stream, request.ResourceName, serving)
		_ = conn.Close()
	}()
	return &deviceplugin.Empty{}, nil
}

// follow keeps the Node's counts current. A plugin that has gone leaves nothing allocatable.
func (m *deviceManager) follow(stream deviceplugin.DevicePlugin_ListAndWatchClient, resource string, serving *endpoint) {
	for capacity, connected := 0, true; connected; {
		update, err := stream.Recv()
		if connected = err == nil; connected {
			capacity = len(update.Devices)
		}
		var healthy []string
		for _, device := range update.GetDevices() {
			if device.Health == deviceplugin.Healthy {
				healthy = append(healthy, device.ID)
			}
		}
		m.mutex.Lock()
		serving.healthy, serving.gone = healthy, !connected
		isReplaced := m.endpoints[resource] != serving
		m.mutex.Unlock()
		if isReplaced {
			return
		}
		m.offer(resource, capacity, len(healthy))
	}
}

func (m *deviceManager) offer(resource string, capacity, allocatable int) {
	counts := simulation.DevicePlugin{Client: m.client, Node: m.node, Resource: resource}
	_ = testtool.Poll(m.lifetime, func() error { return counts.Offer(m.lifetime, capacity, allocatable) }) // The test has ended.
}

// ForgetLeftOvers sets the capacity of each resource whose plugin has gone to 0, as a kubelet does after five minutes.
func (s *Server) ForgetLeftOvers() {
	s.manager.mutex.Lock()
	defer s.manager.mutex.Unlock()
	for resource, serving := range s.manager.endpoints {
		if serving.gone {
			s.manager.offer(resource, 0, 0)
		}
	}
}

// livePods lists the node's pods that have not finished.
func (m *deviceManager) livePods(ctx context.Context) (*corev1.PodList, error) {
	selector := "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName=" + m.node
	return m.client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: selector, ResourceVersion: "0"})
}

// List tells which devices each pod holds.
func (m *deviceManager) List(ctx context.Context, _ *podresources.ListPodResourcesRequest) (*podresources.ListPodResourcesResponse, error) {
	pods, err := m.livePods(ctx)
	if err != nil {
		return nil, err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	response := &podresources.ListPodResourcesResponse{}
	for _, pod := range pods.Items {
		entry := &podresources.PodResources{Name: pod.Name, Namespace: pod.Namespace}
		for name, given := range m.grants[pod.UID].containers {
			devices := []*podresources.ContainerDevices{{ResourceName: given.resource, DeviceIds: given.ids}}
			entry.Containers = append(entry.Containers, &podresources.ContainerResources{Name: name, Devices: devices})
		}
		response.PodResources = append(response.PodResources, entry)
	}
	return response, nil
}

// admit has the plugin allocate the devices that a pod asks for, one container after the other, unless it has already.
func (m *deviceManager) admit(ctx context.Context, pod *corev1.Pod) error {
	if !slices.ContainsFunc(pod.Spec.Containers, asksForNPUs) || m.grantOf(pod).containers != nil {
		return nil
	}
	m.admitting.Lock()
	defer m.admitting.Unlock()
	pods, err := m.livePods(ctx)
	if err != nil {
		return err
	}
	given := grant{containers: map[string]allocation{}}
	for _, container := range pod.Spec.Containers {
		resource, count := npuLimit(container)
		if count == 0 {
			continue
		}
		plugin, free := m.freeDevices(resource, pods.Items, given)
		if len(free) < count {
			return fmt.Errorf("%s asks for %d of %s, and %d are healthy and free", container.Name, count, resource, len(free))
		}
		request := &deviceplugin.ContainerAllocateRequest{DevicesIds: free[:count]}
		reply, err := plugin.Allocate(ctx, &deviceplugin.AllocateRequest{ContainerRequests: []*deviceplugin.ContainerAllocateRequest{request}})
		if err != nil {
			return fmt.Errorf("allocate %v: %w", free[:count], err)
		}
		given.containers[container.Name] = allocation{resource, free[:count], reply.ContainerResponses[0]}
		given.scheduled = pod.Annotations[resource]
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.grants[pod.UID] = given
	return nil
}

// freeDevices leaves out those of the live pods, and those of a grant that is being made.
func (m *deviceManager) freeDevices(resource string, live []corev1.Pod, partial grant) (deviceplugin.DevicePluginClient, []string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	serving := m.endpoints[resource]
	if serving == nil {
		return nil, nil
	}
	taken := partial.ids()
	for _, pod := range live {
		taken = append(taken, m.grants[pod.UID].ids()...)
	}
	return serving.plugin, slices.DeleteFunc(slices.Clone(serving.healthy), func(id string) bool { return slices.Contains(taken, id) })
}

func (m *deviceManager) grantOf(pod *corev1.Pod) grant {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.grants[pod.UID]
}

// NPURequest is how many devices a container asks the kubelet for.
func NPURequest(c corev1.Container) int {
	_, count := npuLimit(c)
	return count
}

func npuLimit(c corev1.Container) (resource string, count int) {
	for name, quantity := range c.Resources.Limits {
		if ascend.IsNPUResource(string(name)) {
			return string(name), int(quantity.Value())
		}
	}
	return "", 0
}

func asksForNPUs(c corev1.Container) bool { return NPURequest(c) > 0 }
