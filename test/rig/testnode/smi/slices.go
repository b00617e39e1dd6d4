package smi

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/npu-render/npu-render/internal/ascend"
)

// size is that of a template or of a whole chip. Of the media engines, only the VPCs are counted.
type size struct {
	name                        string
	cores, gigabytes, cpus, vpc int
}

// models has one chip of each family, and then its templates. The 910B is a 910B3.
var models = map[ascend.Chip][]size{
	ascend.Chip310P: {
		{"", 8, 21, 7, 12}, {"vir01", 1, 3, 1, 1}, {"vir02", 2, 6, 2, 3}, {"vir02_1c", 2, 6, 1, 3}, {"vir04", 4, 12, 4, 6},
		{"vir04_3c", 4, 12, 3, 6}, {"vir04_3c_ndvpp", 4, 12, 3, 0}, {"vir04_4c_dvpp", 4, 12, 4, 12},
	},
	ascend.Chip910: {
		{"", 32, 32, 14, 16}, {"vir02", 2, 2, 1, 1}, {"vir04", 4, 4, 1, 2}, {"vir08", 8, 8, 3, 4}, {"vir16", 16, 16, 7, 8},
	},
	ascend.Chip910B: {{"", 20, 64, 6, 9}, {"vir10_3c_32g", 10, 32, 3, 4}, {"vir05_1c_16g", 5, 16, 1, 2}},
}

func (c *call) templates() []size { return models[c.family][1:] }

func (c *call) findTemplate(name string) (size, bool) {
	i := slices.IndexFunc(c.templates(), func(t size) bool { return t.name == name })
	if i < 0 {
		return size{}, false
	}
	return c.templates()[i], true
}

func (c *call) slicesOf(chip chip) (on []Slice, free size) {
	on, free = slices.DeleteFunc(c.Slices(), func(s Slice) bool { return s.Chip != chip.number }), models[c.family][0]
	for _, s := range on {
		t, _ := c.findTemplate(s.Template)
		free = size{"", free.cores - t.cores, max(free.gigabytes-t.gigabytes, 0), free.cpus - t.cpus, free.vpc - t.vpc}
	}
	return on, free
}

func (c *call) rule(width int) { c.say(0, "+%s+", strings.Repeat("-", width)) }

func (c *call) showTemplates() int {
	const width = 90
	c.rule(width)
	for _, line := range []string{
		"NPU instance template info is:",
		"Name                AICORE    Memory    AICPU     VPC            VENC           JPEGD",
		"                               GB                 PNGD           VDEC           JPEGE",
		strings.Repeat("=", width),
	} {
		c.say(0, "|%-*s|", width, line)
	}
	for _, t := range c.templates() {
		c.say(0, "|%-19s %-9d %-9d %-9d %-14d %-14d %-10d|", t.name, t.cores, t.gigabytes, t.cpus, t.vpc, 0, 0)
		c.say(0, "|%-49s %-14d %-14d %-10d|", "", 0, 0, 0)
		c.rule(width)
	}
	return 0
}

func (c *call) showSlices(chip chip) int {
	if c.has(modeFile) {
		return c.say(0, "The vnpu is not in docker mode, does not support querying %s.", c.topic)
	}
	const width = 79
	on, free := c.slicesOf(chip)
	whole := models[c.family][0]
	row := func(format string, args ...any) { c.say(0, "|%-*s|", width, fmt.Sprintf(format, args...)) }
	share := func(free, total int) string { return fmt.Sprintf("%d/%d", free, total) }
	c.rule(width)
	row(" NPU resource static info as follow:")
	row(" Format:Free/Total                   NA: Currently, query is not supported.")
	row(" AICORE    Memory    AICPU    VPC    VENC    VDEC    JPEGD    JPEGE    PNGD")
	row("            GB")
	row("%s", strings.Repeat("=", width))
	row(" %-9s %-9s %-8s %-6s NA/NA   NA/NA   NA/NA    NA/NA    NA/NA",
		share(free.cores, whole.cores), share(free.gigabytes, whole.gigabytes), share(free.cpus, whole.cpus), share(free.vpc, whole.vpc))
	c.rule(width)
	row(" Total number of vnpu: %-2d", len(on))
	c.rule(width)
	row("  Vnpu ID  |  Vgroup ID     |  Container ID  |  Status  |  Template Name")
	for i, s := range on {
		group, container, status := "NA", "000000000000", 0
		if c.family == ascend.Chip310P {
			group = fmt.Sprint(i % 4)
		}
		if c.has(SliceInContainer(s.ID)) {
			container, status = "ffffffffffff", 1
		}
		c.rule(width)
		row("  %-4d     |  %-12s  |  %-12s  |  %-2d      |  %-15s", s.ID, group, container, status, s.Template)
	}
	c.rule(width)
	return 0
}

// freeID returns the id that -v asks for, or without it the chip's first free one.
func (c *call) freeID(chip chip, on []Slice) (id int, found bool) {
	first, count := 100+16*chip.number, 16
	if c.family == ascend.Chip310P {
		count = 8
	}
	for id := first; id < first+count; id++ {
		taken := slices.ContainsFunc(on, func(s Slice) bool { return s.ID == id })
		asked := c.slice < 0 || c.slice == id
		if asked && !taken {
			return id, true
		}
	}
	return 0, false
}

func (c *call) create(chip chip) int {
	t, known := c.findTemplate(c.template)
	on, free := c.slicesOf(chip)
	id, hasID := c.freeID(chip, on)
	switch {
	case !known:
		return c.say(exitInvalid, "Error parameter of -f")
	case c.has(modeFile):
		return c.say(0, "The vnpu is not in docker mode, does not support setting %s.", c.topic)
	case t.cores > free.cores:
		return c.say(exitUnsupported, "Insufficient number of cores available, unallocated cores number:%d.000000.", free.cores)
	case t.cpus > free.cpus:
		return c.say(exitUnsupported, "Insufficient number of AICPU available, unallocated AICPU number:%d.", free.cpus)
	case t.vpc > free.vpc:
		return c.say(exitUnsupported, "Insufficient number of DVPP available, unallocated DVPP number:\nVPC:%d.000000", free.vpc)
	case !hasID || c.has(BrokenChip(chip.number)):
		return c.say(exitFailed, "create vnpu failed.")
	}
	key := fmt.Sprintf("%d:%d:", chip.number, id)
	command := fmt.Sprintf("npu-smi set -t create-vnpu -i %d -c %d -f %s -v %d", chip.card, chip.index, t.name, id)
	return c.done("Create vnpu success",
		c.write(fmt.Sprint(sliceDir, "/", id), fmt.Sprintln(chip.number, t.name)), c.makeDevice(id), savedSlices.save(c.Host, key, key+command))
}

// makeDevice makes the slice's device of the kind that the driver's others are: a plain file, or a second /dev/null.
func (c *call) makeDevice(id int) error {
	device := fmt.Sprint(ascend.VNPUDevicePrefix, id)
	var manager unix.Stat_t
	if err := unix.Stat(c.path(ascend.ManagerDevice), &manager); err != nil || manager.Mode&unix.S_IFMT != unix.S_IFCHR {
		return c.write(device, "")
	}
	if err := unix.Mknod(c.path(device), unix.S_IFCHR, int(manager.Rdev)); err != nil {
		return err
	}
	return os.Chmod(c.path(device), 0o666)
}

func (c *call) destroy(chip chip) int {
	on, _ := c.slicesOf(chip)
	switch {
	case c.has(modeFile):
		return c.say(0, "The vnpu is not in docker mode, does not support setting %s.", c.topic)
	case !slices.ContainsFunc(on, func(s Slice) bool { return s.ID == c.slice }):
		return c.say(exitInvalid, "Error parameter of -v.")
	case c.has(SliceInContainer(c.slice)) || c.has(BrokenChip(chip.number)):
		return c.say(exitFailed, "destroy vnpu %d failed.", c.slice)
	}
	return c.done(fmt.Sprintf("Destroy vnpu %d success", c.slice),
		c.mark(fmt.Sprint(sliceDir, "/", c.slice), false), c.mark(fmt.Sprint(ascend.VNPUDevicePrefix, c.slice), false),
		savedSlices.save(c.Host, fmt.Sprintf("%d:%d:", chip.number, c.slice)))
}

func (c *call) showMode() int {
	if c.has(modeFile) {
		return c.field("vnpu-mode", "VM")
	}
	return c.field("vnpu-mode", "docker")
}

func (c *call) setMode() int {
	if c.enable == 0 {
		return c.done("Set vnpu docker mode success", c.mark(modeFile, false))
	}
	if len(c.Slices()) > 0 {
		return c.fail(exitOccupied, "The vNPU(s) in another mode already exist. Destroy them before switching the mode")
	}
	return c.done("Set vnpu vm mode success", c.mark(modeFile, true))
}
