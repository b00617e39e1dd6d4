// Package status says whether the stack works, and what to do where it does not.
package status

import (
	"slices"
	"time"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// Report is the state of the stack, of one pool or of one node.
type Report struct {
	// Ready is true when no problem is an Error.
	Ready bool `json:"ready"`
	// Problems has the errors first.
	Problems   []Problem   `json:"problems"`
	Components []Component `json:"components,omitempty"`
	Pools      []Pool      `json:"pools,omitempty"`
	Nodes      []Node      `json:"nodes"`
	// Holders has those with the most cards first.
	Holders []Holder `json:"holders,omitempty"`
	// Waiting has the oldest first. A report on one pool or node has none.
	Waiting []Waiting `json:"waiting,omitempty"`
	// Uncounted names the resources of jobs that the user may not list. Such a job is in Waiting only if it has pods.
	Uncounted []string `json:"uncounted,omitempty"`
	// Git is set when a policy was given.
	Git *Git `json:"git,omitempty"`
	// Ignored names the objects that have the stack's marks outside its namespaces. They are no
	// Problem, because a tenant could then fail a strict check.
	Ignored []string `json:"ignored,omitempty"`
}

// Severity says whether a problem makes the stack not ready.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Problem is one thing that needs attention.
type Problem struct {
	Severity Severity `json:"severity"`
	// Code is stable, for scripts.
	Code Code `json:"code"`
	// Subject is a component, a pool or "cluster"; it is empty where Nodes is set.
	Subject string   `json:"subject,omitempty"`
	Nodes   []string `json:"nodes,omitempty"`
	Message string   `json:"message"`
	// Meaning is set where the message alone does not say what has happened, as for a fault's level.
	Meaning string `json:"meaning,omitempty"`
	Next    string `json:"next"`

	// place is its place in causeOrder.
	place int
}

// State is where a component stands.
type State string

// The states.
const (
	Unmanaged State = "unmanaged"
	Running   State = "running"
	Deploying State = "deploying"
	Pending   State = "pending"
	Failed    State = "failed"
)

func (s State) worseThan(other State) bool {
	order := []State{Unmanaged, Running, Deploying, Pending, Failed}
	return slices.Index(order, s) > slices.Index(order, other)
}

// Health is the state of some pods, with its cause.
type Health struct {
	State   State       `json:"state"`
	Ready   int         `json:"ready"`
	Desired int         `json:"desired"`
	Cause   stack.Cause `json:"cause,omitempty"`
	Message string      `json:"message,omitempty"`

	next string
	// reportedByNodes is true if each pod is held up by a problem that its node reports.
	reportedByNodes bool
	// current counts a workload's pods that are ready and up to date, as far as its status shows.
	current int
}

// Component has the state of its worst workload.
type Component struct {
	Name node.Component `json:"name"`
	Health
	Workloads []Workload `json:"workloads,omitempty"`

	lacksWorkload bool
}

// Workload is one DaemonSet, Deployment or Job.
type Workload struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Pool      string `json:"pool,omitempty"`
	Health
}

// Cards counts NPUs.
type Cards struct {
	Expected int `json:"expected"`
	Present  int `json:"present"`
	// Healthy counts those that the scheduler accepts, whether in use or not.
	Healthy int `json:"healthy"`
	// Used counts those that pods hold, whatever their state, and Free those that a new job can get.
	Used int `json:"used"`
	Free int `json:"free"`
}

// Pool sums up its nodes.
type Pool struct {
	Name          string      `json:"name"`
	Chips         []node.Chip `json:"chips,omitempty"`
	Nodes         int         `json:"nodes"`
	ReadyNodes    int         `json:"readyNodes"`
	Cards         Cards       `json:"cards"`
	DriverDesired string      `json:"driverDesired,omitempty"`
	// Layout is the policy's, in a pool with sharing. Resources adds up those of its nodes.
	Layout    string     `json:"layout,omitempty"`
	Resources []Resource `json:"resources,omitempty"`
	// UpgradesPending and Drifted count nodes. The former are those whose driver or layout is not the policy's.
	UpgradesPending int `json:"upgradesPending"`
	Drifted         int `json:"drifted"`
}

// Node is one NPU node.
type Node struct {
	Name string    `json:"name"`
	Pool string    `json:"pool,omitempty"`
	Chip node.Chip `json:"chip,omitempty"`
	// Ready is "True", "False" or "Unknown".
	Ready     string    `json:"ready"`
	Reason    Code      `json:"reason"`
	Message   string    `json:"message,omitempty"`
	Heartbeat time.Time `json:"heartbeat,omitzero"`
	Cards     Cards     `json:"cards"`
	// Usable names the cards that the scheduler gives to jobs, whether in use or not. It is nil
	// where the device plugin's names do not account for the node's counts.
	Usable  []string `json:"usable"`
	Devices cardList `json:"devices,omitempty"`
	// Layout is nil on a node that neither has nor awaits one. Resources is set where cards are shared, or may be.
	Layout    *Layout    `json:"layout,omitempty"`
	Resources []Resource `json:"resources,omitempty"`
	// Lost holds the PCI addresses of the NPUs that have left the bus.
	Lost            []string     `json:"lost,omitempty"`
	Faults          []node.Fault `json:"faults,omitempty"`
	Warnings        []node.Fault `json:"warnings,omitempty"`
	DriverInstalled string       `json:"driverInstalled,omitempty"`
	DriverDesired   string       `json:"driverDesired,omitempty"`
	Driver          *node.Step   `json:"driver,omitempty"`
	Runtime         *node.Step   `json:"runtime,omitempty"`
	Endpoint        string       `json:"endpoint,omitempty"`
	EndpointSource  string       `json:"endpointSource,omitempty"`
	AcceleratorType string       `json:"acceleratorType,omitempty"`
	// Drifted is true when the pool has changed since the node was initialised.
	Drifted     bool `json:"drifted"`
	Cordoned    bool `json:"cordoned"`
	Maintenance bool `json:"maintenance"`
	// Pods and Jobs are filled in for a single node only.
	Pods []Pod    `json:"pods,omitempty"`
	Jobs []string `json:"jobs,omitempty"`

	upgradePending bool
	// podNotReady is true if a pod of a node component is not ready there.
	podNotReady bool
	holdings    []holding
	unpublished bool
	room        []int
}

// Pod is one of the stack's pods on a node.
type Pod struct {
	Component node.Component `json:"component"`
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	State     string         `json:"state"`
}
