//go:build vendorsuite

package mindcluster

// This file says what each way of sharing should offer, and which jobs are tried on it. The amounts come from the vendor's guide.

const (
	whole310P = "huawei.com/Ascend310P"
	whole910  = "huawei.com/Ascend910"
	slice310P = "huawei.com/Ascend310P-4c.3cpu"
	slice910  = "huawei.com/Ascend910-10c.3cpu.32g"
	cores     = "huawei.com/npu-core"
)

// amounts is how much of each resource a node can give out.
type amounts map[string]int

// mode is a pool's sharing section, on one kind of server.
type mode struct {
	sharing string
	offers  amounts
	// withFault is what is left while the chip of the first example has a fault. No fault is tried without it.
	withFault amounts
	// examples holds flags of "npu-render example".
	examples []string
	// proof must succeed in each example's container.
	proof []string
	// departures may or may not run. check must know which.
	departures []departure
}

// departure is an example with some of its text replaced.
type departure struct {
	story, flags string
	// edits holds pairs of an old and a new text.
	edits []string
	// exception is what check cannot know that keeps it from running.
	exception string
}

func edit(story, flags string, edits ...string) departure {
	return departure{story: story, flags: flags, edits: edits}
}

func withLabel(flags, label string) departure {
	return edit("with the label "+label, flags, "\n  labels:\n", "\n  labels:\n    "+label+"\n")
}

func visibleDevicesFrom(resource string) departure {
	const command = "    command:\n"
	return edit("with the variable of whole cards", "", command,
		`    env: [{name: ASCEND_VISIBLE_DEVICES, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['`+resource+`']"}}}]`+"\n"+command)
}

var (
	eachKind       = []string{"--kind pod", "--kind deployment", "--kind volcano-job", "--kind ascendjob"}
	twoReplicas    = edit("with two replicas", "--kind deployment", "replicas: 1", "replicas: 2")
	withoutVolcano = edit("without Volcano", "", "schedulerName: volcano", "schedulerName: default-scheduler")
	withoutChip    = edit("without the chip's label", "", "ring-controller.atlas", "other")
	underVolcano   = []string{"runtimeClassName:", "schedulerName: volcano\n  runtimeClassName:"}
)

var (
	neverShared = mode{offers: amounts{whole910: 8}, examples: []string{"--kind ascendjob --cards 2", "--kind deployment --cards 4"}}
	again910B   = mode{sharing: "{mode: none}", offers: amounts{whole910: 8}, examples: []string{"--cards 8"}}
	again310P   = mode{sharing: "{mode: none}", offers: amounts{whole310P: 4}, examples: []string{"--cards 3"}}
)

var static310P = mode{
	sharing: "{mode: static, slices: [{template: vir04_3c, count: 2, chips: [0, 1]}]}",
	offers:  amounts{slice310P: 4, whole310P: 2}, withFault: amounts{slice310P: 2, whole310P: 2},
	examples: append([]string{"--kind pod", "--resource Ascend310P", "--resource Ascend310P --cards 2 --kind ascendjob"}, eachKind[1:]...),
	departures: []departure{
		twoReplicas,
		edit("under Volcano", "", underVolcano...),
		edit("with two pods under Volcano", "--kind volcano-job", "replicas: 1", "replicas: 2", "minAvailable: 1", "minAvailable: 2"),
		edit("for two slices", "", "3cpu: 1", "3cpu: 2"),
		edit("for a slice that is not cut", "", "4c.3cpu", "2c"),
		edit("for more cards than are uncut", "--resource Ascend310P", "310P: 1", "310P: 3"),
		edit("for an uncut chip without Volcano", "--resource Ascend310P", withoutVolcano.edits...),
		visibleDevicesFrom(slice310P),
	},
}

var static910B = mode{
	sharing: "{mode: static, slices: [{template: vir10_3c_32g, count: 2, chips: [0, 1]}]}",
	offers:  amounts{slice910: 4, whole910: 6}, withFault: amounts{slice910: 2, whole910: 6},
	examples: []string{"--kind pod", "--kind ascendjob", "--resource Ascend910 --cards 6", "--resource Ascend910 --kind volcano-job"},
	departures: []departure{
		edit("for more cards than are uncut", "--resource Ascend910", "910: 1", "910: 7"),
	},
}

// Under dynamic slices the device plugin tells only the scheduler of a fault, so the kubelet goes on offering every core.
var dynamic310P = mode{
	sharing: "{mode: dynamic}", offers: amounts{cores: 32}, withFault: amounts{cores: 32},
	examples: append([]string{"--cards 4", "--cards 2", "--cards 8", "--cards 32"}, eachKind[1:]...),
	departures: []departure{
		twoReplicas, withoutVolcano,
		edit("for 3 cores", "", "core: 1", "core: 3"),
		edit("for more cores than a node has", "", "core: 1", "core: 40"),
		edit("for a whole card", "", cores, whole310P),
		withLabel("--cards 4", `vnpu-dvpp: "yes"`), withLabel("--cards 2", `vnpu-dvpp: "yes"`), withLabel("--cards 4", "vnpu-dvpp: some"),
		withLabel("--cards 8", "vnpu-dvpp: some"), withLabel("--cards 2", "vnpu-level: high"), withLabel("--cards 2", "vnpu-level: top"),
	},
}

var dynamic910B = mode{
	sharing: "{mode: dynamic}", offers: amounts{cores: 160}, withFault: amounts{cores: 160},
	examples: []string{"--kind pod", "--cards 10 --kind volcano-job", "--cards 40 --kind ascendjob"},
	departures: []departure{
		edit("for 4 cores", "", "core: 5", "core: 4"),
		edit("with another chip's label", "", "ascend-910b", "ascend-310P"),
		withLabel("", "vnpu-level: high"), withLabel("--cards 20", `vnpu-dvpp: "no"`),
		{story: "for a larger model's slice", flags: "--cards 6", exception: "the model of the chip"},
	},
}

var plainShares = mode{
	sharing: "{mode: shared, count: 4}", offers: amounts{whole310P: 8}, withFault: amounts{whole310P: 4},
	examples: eachKind[:2],
	departures: []departure{
		twoReplicas,
		edit("under Volcano", "", underVolcano...),
		edit("for more shares than a node has", "", "310P: 1", "310P: 9"),
		edit("for a slice", "", whole310P, slice310P),
	},
}

// hasQuota succeeds in a container to which the device plugin has given its soft share.
var hasQuota = []string{"grep", "-qx", "aicore-quota=50", "/etc/enpu/vcann-rt/npu_info.config"}

var softShares = mode{
	sharing: "{mode: soft}", offers: amounts{whole910: 200}, withFault: amounts{whole910: 100},
	examples: eachKind, proof: hasQuota,
	departures: []departure{
		withoutVolcano, visibleDevicesFrom(whole910),
		edit("with as many replicas as fit on a node", "--kind deployment", "replicas: 1", "replicas: 4"),
		edit("with one more", "--kind deployment", "replicas: 1", "replicas: 5"),
		edit("for another percentage than its label's", "", "910: 50", "910: 40"),
		edit("without a memory quota", "", "softShareDev.hbmQuota", "other"),
		edit("with an unknown policy", "", "policy: fixed-share", "policy: fixed"),
		edit("for a whole card", "", "chip1-softShareDev", "chip8-node8", "910: 50", "910: 1"),
		{story: "for more memory than a chip has", edits: []string{`"8192"`, `"99999"`}, exception: "the memory of a chip"},
	},
}
