// Package catalog describes each component of the stack, once, for all four
// programs. Package kinds, below it, does the same for the kinds of object.
package catalog

import (
	"slices"
	"strings"
)

// Name identifies a component. It is the value of the component label, and the path
// of the component's section in the policy, such as "nodeD" or "volcano.admission".
type Name string

// Section returns the key of the policy's spec that the component's section is, or lies in.
func (n Name) Section() string {
	section, _, _ := strings.Cut(string(n), ".")
	return section
}

// SearchPathPrefix starts the name of the variable that holds what a policy adds to a search path, such as PATH.
const SearchPathPrefix = "NPU_EXTRA_"

// Role is what a component does in a cluster.
type Role int

// The roles.
const (
	// Service runs once in the cluster.
	Service Role = iota
	// DeviceUser runs on a pool's nodes and holds their devices open, so it leaves
	// a node that is in maintenance.
	DeviceUser
	// Installer runs on a pool's nodes and changes their hosts.
	Installer
	// Reporter runs on every node, whatever its pool.
	Reporter
)

// PerPool reports whether each pool has its own copy of the component's workloads.
func (r Role) PerPool() bool { return r == DeviceUser || r == Installer }

// Component is what the programs know of one component.
type Component struct {
	Name Name
	Role Role
	// OptIn is true if a policy must ask for it.
	OptIn bool
	// OnlyInPools is true if a pool has its section, and the spec does not.
	OnlyInPools bool
	// Namespace holds its pods. It is empty where spec.namespace does.
	Namespace string
	// Processes names its processes that hold the devices open without being jobs.
	// The kernel cuts a name at 15 bytes.
	Processes []string
	// NoPods is true if it consists of other objects than workloads.
	NoPods bool
	// ReloadsConfig is true if its pods follow their ConfigMaps without a restart.
	ReloadsConfig bool
	Earlier       Earlier
	Jobs          EffectOnJobs
}

// Earlier is how to recognise a component that openFuyao's operator or
// MindCluster's own manifests installed.
type Earlier struct {
	// Workloads are patterns of its workloads' names, as for path.Match.
	Workloads []string
	// Image is the last element of its image's repository, if no other component shares it.
	Image string
}

// EffectOnJobs says, in sentences for a reviewer, what running jobs notice.
type EffectOnJobs struct {
	// Restart is the effect of replacing its pods, and Removal that of deleting them for good.
	Restart, Removal string
	// RestartWith replaces Restart where a flag of the component changes the effect.
	RestartWith []FlagEffect
	// Threat ranks the components by how much their absence threatens running jobs.
	// It is 0 for one that jobs do not depend on.
	Threat int
}

// FlagEffect is the effect of a restart while a flag has a value.
type FlagEffect struct {
	Flag, Value, Effect string
}

// All lists the components.
func All() []Component { return slices.Clone(components) }

// Find returns a component. For a name that only a newer release knows it returns
// false, and a Service of which nothing else is known.
func Find(name Name) (Component, bool) {
	i := slices.IndexFunc(components, func(c Component) bool { return c.Name == name })
	if i < 0 {
		return Component{Name: name}, false
	}
	return components[i], true
}

// RoleOf returns a component's role. An unknown component is a Service.
func RoleOf(name Name) Role {
	component, _ := Find(name)
	return component.Role
}
