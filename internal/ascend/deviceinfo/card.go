package deviceinfo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/internal/ascend"
)

// Level is how the device plugin handles a fault. A newer plugin may have more.
type Level string

// The levels.
const (
	LevelNotHandle        Level = "NotHandleFault"
	LevelSubHealth        Level = "SubHealthFault"
	LevelRestartRequest   Level = "RestartRequest"
	LevelRestartBusiness  Level = "RestartBusiness"
	LevelFreeRestart      Level = "FreeRestartNPU"
	LevelRestart          Level = "RestartNPU"
	LevelPreSeparate      Level = "PreSeparateNPU"
	LevelSeparate         Level = "SeparateNPU"
	LevelManuallySeparate Level = "ManuallySeparateNPU"
)

// Levels lists the known levels, the mildest first.
func Levels() []Level {
	return []Level{
		LevelNotHandle, LevelSubHealth, LevelRestartRequest, LevelRestartBusiness, LevelFreeRestart, LevelRestart,
		LevelPreSeparate, LevelSeparate, LevelManuallySeparate,
	}
}

// Harmless reports whether a card with a fault of this level still gets new jobs.
func (l Level) Harmless() bool { return l == LevelNotHandle || l == LevelSubHealth }

// severity ranks no level lowest, and an unknown one highest.
func (l Level) severity() int {
	if l == "" {
		return -1
	}
	if i := slices.Index(Levels(), l); i >= 0 {
		return i
	}
	return len(Levels())
}

// Fault is the sum of a card's fault records of one type. The zero value is no fault.
type Fault struct {
	// Code holds up to maxCodes codes, sorted and joined by commas. A card that is held
	// back after repeated faults may have none.
	Code string
	// Level is the gravest of the records' levels.
	Level Level
}

func (f *Fault) add(codes []string, level Level) {
	all := slices.Concat(codes, split(f.Code))
	slices.Sort(all)
	all = slices.Compact(all)
	f.Code = strings.Join(all[:min(len(all), maxCodes)], ",")
	if level.severity() > f.Level.severity() {
		f.Level = level
	}
}

// Card is what the lists say of one card. What they say of its shares or vNPUs is added up.
type Card struct {
	// Name is the whole card's, such as "Ascend310P-3", and Number its physical id.
	Name   string
	Number int
	// Free is true if the plugin lists any of it as not in use. Volcano keeps its own
	// count, so pods are the better evidence of who holds a card.
	Free bool
	// Unhealthy, Recovering and NetworkUnhealthy say whether it is in the list of that name.
	Unhealthy, Recovering, NetworkUnhealthy bool
	// Fault is the chip's own, and LinkFault that of its network port.
	Fault, LinkFault Fault
}

// Use says whether the scheduler gives a card to a new job.
type Use int

// The uses, from best to worst.
const (
	// Usable: nothing is reported.
	Usable Use = iota
	// Warned: it has a harmless fault, or a link fault that leaves it to some jobs.
	Warned
	// Withheld: it works and is allocatable, but gets no job because its link is down.
	Withheld
	// Faulty: it gets no job. The kubelet may go on offering it while a job holds it.
	Faulty
)

// Use applies the scheduler's rule.
func (c Card) Use(rule ascend.LinkRule) Use {
	hasFault := c.Fault != Fault{}
	harmful := hasFault && !c.Fault.Level.Harmless()
	switch {
	case c.Unhealthy, c.Recovering, harmful:
		return Faulty
	case rule == ascend.LinkStopsAllJobs && c.LinkFault.Level == LevelPreSeparate:
		return Withheld
	case hasFault, c.LinkDown():
		return Warned
	}
	return Usable
}

// LinkDown is true from the first report of a link fault. The plugin waits 20 seconds
// before it raises the level and sets NetworkUnhealthy.
func (c Card) LinkDown() bool { return c.NetworkUnhealthy || c.LinkFault != Fault{} }

// Cause returns the fault that explains the card's Use, or the zero value if no record does.
func (c Card) Cause(rule ascend.LinkRule) Fault {
	linkMattersMore := c.Use(rule) != Faulty && c.LinkDown()
	if linkMattersMore {
		return cmp.Or(c.LinkFault, c.Fault)
	}
	return cmp.Or(c.Fault, c.LinkFault)
}
