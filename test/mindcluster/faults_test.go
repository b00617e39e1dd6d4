//go:build vendorsuite

package mindcluster

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

// The driver's codes, named for the level that the device plugin's stock table gives them.
const (
	notHandle       = 0x80E21007
	subHealth       = 0x81A3880C
	restartRequest  = 0x80C98008
	restartBusiness = 0x80E01801
	freeRestart     = 0x8C0E4E00
	restartNPU      = 0x8C03A000
	separate        = 0x80E3A201
	unlisted        = 0x8FFF0001
)

type cards = map[int]vendorrig.Card

// situation is one kind of fault on one server, and what should follow from it.
type situation struct {
	name, server string
	// cause brings it about. Without one, it is left from an earlier step.
	cause func(*testing.T, *vendorrig.Server)
	// published is what the scheduler is told.
	published levels
	// refused are the cards that the scheduler gives to no job.
	refused []int
	// onlyClusterDKnows is true if the node's own data shows nothing wrong, so that NPUReady cannot.
	onlyClusterDKnows bool
	reason            node.Reason
}

func set(state cards) func(*testing.T, *vendorrig.Server) {
	return func(_ *testing.T, server *vendorrig.Server) { server.SetCards(state) }
}

// recur gives two cards a fault and clears it, as often as there are levels for it to be published with.
func (s *suite) recur(first, second int, code uint32, published ...string) func(*testing.T, *vendorrig.Server) {
	return func(t *testing.T, server *vendorrig.Server) {
		for _, level := range published {
			server.SetCards(nil)
			s.awaitLevels(t, server.Name, nil)
			server.SetCards(cards{first: {Fault: code}, second: {Fault: code}})
			s.awaitLevels(t, server.Name, levels{first: level, second: level})
		}
		server.SetCards(nil)
	}
}

var droppedCard = situation{
	name: "a dropped card", server: "train-4", published: levels{7: "RestartNPU"}, refused: []int{7}, reason: node.ReasonDevicesMissing,
}

// linksDown takes down the links of some cards. Only ClusterD 7.3.0 then keeps a job of one pod off them.
func (s *suite) linksDown(name, server string, down ...int) situation {
	state, published := cards{}, levels{}
	for _, card := range down {
		state[card], published[card] = vendorrig.Card{LinkDown: true}, "PreSeparateNPU"
	}
	links := situation{name: name, server: server, cause: set(state), published: published, reason: node.ReasonReady}
	if s.clusterD && s.Programs.Release == "v7.3.0" {
		links.refused, links.reason = down, node.ReasonNetworkNotReady
	}
	return links
}

func (s *suite) firstFaults() []situation {
	dropping := droppedCard
	dropping.cause = func(_ *testing.T, server *vendorrig.Server) { server.DropLastCard() }
	return []situation{
		{
			name: "harmless levels", server: "train-1", cause: set(cards{0: {Fault: notHandle}, 4: {Fault: subHealth}}),
			published: levels{0: "NotHandleFault", 4: "SubHealthFault"}, reason: node.ReasonReady,
		},
		{
			name: "every harmful level, and an unlisted code", server: "train-2",
			cause: set(cards{
				0: {Fault: restartRequest}, 1: {Fault: restartRequest}, 2: {Fault: freeRestart}, 3: {Fault: restartBusiness},
				4: {Fault: restartNPU}, 5: {Fault: separate}, 6: {Fault: unlisted},
			}),
			published: levels{
				0: "RestartRequest", 1: "RestartRequest", 2: "FreeRestartNPU", 3: "RestartBusiness",
				4: "RestartNPU", 5: "SeparateNPU", 6: "SeparateNPU",
			},
			refused: []int{0, 1, 2, 3, 4, 5, 6}, reason: node.ReasonDevicesUnhealthy,
		},
		s.linksDown("one link down", "train-3", 6),
		dropping,
		{
			name: "a shared 310P", server: "infer-1", cause: set(cards{1: {Fault: separate}}),
			published: levels{1: "SeparateNPU"}, refused: []int{1}, reason: node.ReasonDevicesUnhealthy,
		},
	}
}

const manually = "ManuallySeparateNPU"

// clusterDIsolates is true of the releases whose ClusterD holds a card back after three faults.
func (s *suite) clusterDIsolates() bool { return !strings.HasPrefix(s.Programs.Release, "v7.") }

func (s *suite) repeatedFaults() []situation {
	threeFaults := situation{
		name: "three faults that have cleared", server: "train-1",
		cause: s.recur(3, 5, separate, "SeparateNPU", "SeparateNPU", "SeparateNPU"), reason: node.ReasonReady,
	}
	if s.clusterDIsolates() {
		threeFaults.cause = s.recur(3, 5, separate, "SeparateNPU", "SeparateNPU", manually)
		threeFaults.published, threeFaults.refused, threeFaults.onlyClusterDKnows = levels{3: manually, 5: manually}, []int{3, 5}, true
	}
	return []situation{
		s.linksDown("all links down", "train-3", 0, 1, 2, 3, 4, 5, 6, 7),
		{name: "a shared 310P that has recovered", server: "infer-1", cause: set(nil), reason: node.ReasonReady},
		{
			// It is the second fault of these two cards. The server's other cards recover.
			name: "cards that the device plugin has separated", server: "train-2", cause: s.recur(0, 1, restartRequest, manually),
			published: levels{0: manually, 1: manually}, refused: []int{0, 1}, reason: node.ReasonDevicesUnhealthy,
		},
		threeFaults,
	}
}

// stillSeparated is train-2 once card 0 has been released.
var stillSeparated = situation{
	name: "one of the two cards that the device plugin has separated", server: "train-2",
	published: levels{1: manually}, refused: []int{1}, reason: node.ReasonDevicesUnhealthy,
}

// releasedCards releases one card of each pair that repeatedFaults has left held back.
func (s *suite) releasedCards() []situation {
	byPlugin := stillSeparated
	byPlugin.cause = s.releaseFromPlugin("Ascend910-0")
	if !s.clusterDIsolates() {
		return []situation{byPlugin}
	}
	return []situation{byPlugin, {
		name: "one of the two cards that ClusterD has isolated", server: "train-1", cause: s.releaseFromClusterD("Ascend910-5"),
		published: levels{3: manually}, refused: []int{3}, onlyClusterDKnows: true, reason: node.ReasonReady,
	}}
}

func (s *suite) faultsWithoutClusterD() []situation {
	return []situation{
		s.linksDown("one link down, beside a card that ClusterD may have isolated", "train-1", 6),
		s.linksDown("all links down", "train-3", 0, 1, 2, 3, 4, 5, 6, 7),
		stillSeparated,
		droppedCard,
		{
			name: "a shared 310P", server: "infer-1", cause: set(cards{2: {Fault: separate}}),
			published: levels{2: "SeparateNPU"}, refused: []int{2}, reason: node.ReasonDevicesUnhealthy,
		},
	}
}
