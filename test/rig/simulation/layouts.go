package simulation

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
)

// This file has the device plugin's four ways of sharing a card, from the source of MindCluster 26.1.0 and from what it was seen to offer.

var (
	shareFlag     = regexp.MustCompile(`-shareDevCount[= ](\d+)`)
	softShareFlag = regexp.MustCompile(`-softShareDevConfigDir[= ]/`)
	dynamicFlag   = regexp.MustCompile(`-presetVirtualDevice=false`)
)

// sliceTypes gives the end of the resource's name for the templates that tests use. The real plugin skips one that it does not know.
var sliceTypes = map[string]string{
	"vir01": "1c", "vir02_1c": "2c.1cpu", "vir02": "2c", "vir04_3c": "4c.3cpu", "vir04": "4c",
	"vir05_1c_16g": "5c.1cpu.16g", "vir10_3c_32g": "10c.3cpu.32g",
}

// coresOf gives the AI cores of a simulated chip, which for a 910B are those of a 910B3.
var coresOf = map[ascend.Chip]int{ascend.Chip310P: 8, ascend.Chip910B: 20}

// configure reads the plugin's command line. Without soft sharing, only a 310P or a 310B is shared.
func (p *DevicePlugin) configure(pod *corev1.Pod, chip ascend.Chip) error {
	var line string
	for _, container := range pod.Spec.Containers {
		line += strings.Join(slices.Concat(container.Command, container.Args), " ")
	}
	shareable := chip == ascend.Chip310P || chip == ascend.Chip310B || softShareFlag.MatchString(line)
	if match := shareFlag.FindStringSubmatch(line); match != nil && shareable {
		p.Shares, _ = strconv.Atoi(match[1]) // The pattern allows only digits.
	}
	if dynamicFlag.MatchString(line) {
		p.Cores = coresOf[chip]
	}
	if p.Shares > 1 && len(p.Slices) > 0 {
		return errors.New("virtual device is exist, shareDevCount should be 1")
	}
	return nil
}

// OfferAll sets the Node's counts of each resource that the plugin registers. Those of a faulty card are not allocatable.
func (p DevicePlugin) OfferAll(ctx context.Context, faulty ...int) error {
	capacity, allocatable := map[string]int{}, map[string]int{}
	for card := range p.Cards {
		for resource, amount := range p.partsOf(card) {
			capacity[resource] += amount
			if !slices.Contains(faulty, card) {
				allocatable[resource] += amount
			}
		}
	}
	var capacities, allocatables []string
	for resource := range capacity {
		capacities = append(capacities, fmt.Sprintf(`%q: "%d"`, resource, capacity[resource]))
		allocatables = append(allocatables, fmt.Sprintf(`%q: "%d"`, resource, allocatable[resource]))
	}
	return patchStatus(ctx, p.Client, p.Node, `{"capacity": {%s}, "allocatable": {%s}}`,
		strings.Join(capacities, ","), strings.Join(allocatables, ","))
}

// partsOf gives what one card adds to each resource.
func (p DevicePlugin) partsOf(card int) map[string]int {
	switch {
	case p.Cores > 0:
		return map[string]int{"huawei.com/npu-core": p.Cores}
	case len(p.Slices[card]) == 0:
		return map[string]int{p.Resource: max(p.Shares, 1)}
	}
	parts := map[string]int{}
	for _, template := range p.Slices[card] {
		parts[p.Resource+"-"+sliceTypes[template]]++
	}
	return parts
}

// checkpoint is the file in which the kubelet notes the devices that a plugin has registered. It has no checksum here.
func (p DevicePlugin) checkpoint() string {
	var registered []string
	for resource := range p.partsOf(0) {
		registered = append(registered, fmt.Sprintf(`%q: [%q]`, resource, p.devices(0)[0]))
	}
	return `{"Data": {"PodDeviceEntries": null, "RegisteredDevices": {` + strings.Join(registered, ", ") + `}}}`
}

// labelServerType says how many cores a chip has, as the plugin does.
func (p DevicePlugin) labelServerType(ctx context.Context, chip ascend.Chip) error {
	return patchMetadata(ctx, p.Client, p.Node, "labels", "servertype", fmt.Sprintf("Ascend%s-%d", chip, p.Cores))
}
