// Package smi stands in for the commands of npu-smi that cut and share chips, on the cards of a host tree.
//
// Its rules, wording and exit codes follow npu-smi's source in Huawei's open driver (hicann/driver at ef377e9, under
// src/custom/dev_prod/user), and that driver's scripts that restore the settings at boot. So it prints its errors on
// standard output, exits 0 after some of them, and cuts no A3. The A5's device-share follows MindCluster's guide.
package smi

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"slices"

	"github.com/npu-render/npu-render/internal/ascend"
)

// The exit codes are the low bytes of npu-smi's negative error codes.
const (
	exitInvalid      = -9001 & 0xff
	exitNotPermitted = -9002 & 0xff
	exitFailed       = -9005 & 0xff
	exitAborted      = -9016 & 0xff
	exitOccupied     = -9020 & 0xff
	exitUnsupported  = -9255 & 0xff
)

// call is one run of npu-smi.
type call struct {
	Host
	input  io.Reader
	output io.Writer

	topic, template                 string
	card, index, phy, slice, enable int
	chips                           []chip
	family                          ascend.Chip
}

// Run runs "npu-smi VERB -t TOPIC ...", and returns its exit code.
func (h Host) Run(args []string, input io.Reader, output io.Writer) int {
	c := &call{Host: h, input: input, output: output}
	flags := flag.NewFlagSet("npu-smi", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&c.topic, "t", "", "")
	flags.StringVar(&c.template, "f", "", "")
	for name, value := range map[string]*int{"i": &c.card, "c": &c.index, "p": &c.phy, "v": &c.slice, "d": &c.enable} {
		flags.IntVar(value, name, -1, "")
	}
	c.family, c.chips = h.chips()
	if len(args) == 0 || flags.Parse(args[1:]) != nil {
		return c.say(exitInvalid, "Error parameter of %s", args)
	}
	verb := map[string]string{"info": "querying", "set": "setting"}[args[0]]
	command, known := commands[args[0]+" "+c.topic]
	switch {
	case !known:
		return c.say(exitInvalid, "Error parameter of -t")
	case !slices.Contains(command.families, c.family):
		return c.say(exitUnsupported, "This device does not support %s %s.", verb, c.topic)
	case h.has(InVM) && command.inVM == never:
		return c.say(exitNotPermitted, "This command cannot be executed on a VM or container.")
	case h.has(InVM) && command.inVM == onlyOn310P && c.family != ascend.Chip310P:
		return c.say(0, "This command cannot be executed on a VM or container.")
	}
	return command.run(c)
}

// Where a command works inside a virtual machine.
const (
	always = iota
	onlyOn310P
	never
)

var (
	cuttable  = []ascend.Chip{ascend.Chip310P, ascend.Chip910, ascend.Chip910B}
	restoring = []ascend.Chip{ascend.Chip310P, ascend.Chip910B, ascend.ChipA3, ascend.ChipA5}
	shareable = append([]ascend.Chip{ascend.Chip310B}, restoring...)
)

var commands = map[string]struct {
	families []ascend.Chip
	inVM     int
	run      func(*call) int
}{
	"info phyid-remap":              {ascend.Chips(), always, (*call).remap},
	"info template-info":            {cuttable, onlyOn310P, (*call).showTemplates},
	"info info-vnpu":                {cuttable, onlyOn310P, onChip((*call).showSlices)},
	"set create-vnpu":               {cuttable, onlyOn310P, onChip((*call).create)},
	"set destroy-vnpu":              {cuttable, onlyOn310P, onChip((*call).destroy)},
	"info vnpu-mode":                {cuttable, never, (*call).showMode},
	"set vnpu-mode":                 {cuttable, never, (*call).setMode},
	"info vnpu-cfg-recover":         {cuttable, onlyOn310P, savedSlices.show},
	"set vnpu-cfg-recover":          {cuttable, onlyOn310P, savedSlices.set},
	"info device-share":             {shareable, always, onChip((*call).showShare)},
	"set device-share":              {shareable, never, onChip((*call).setShare)},
	"info device-share-cfg-recover": {restoring, never, savedShares.show},
	"set device-share-cfg-recover":  {restoring, never, savedShares.set},
}

func (c *call) say(exit int, format string, args ...any) int {
	fmt.Fprintf(c.output, format+"\n", args...)
	return exit
}

func (c *call) field(name, value string) int { return c.say(0, "\t%-30s : %s", name, value) }

// done reports a change, or the failure of the stand-in's own files.
func (c *call) done(message string, errs ...error) int {
	if err := errors.Join(errs...); err != nil {
		return c.say(exitFailed, "%v", err)
	}
	return cmp.Or(c.field("Status", "OK"), c.field("Message", message))
}

func (c *call) fail(exit int, message string) int {
	return cmp.Or(c.field("Status", "Fail"), c.field("Message", message), exit)
}

// confirmed asks before a risk is taken.
func (c *call) confirmed(risk string) bool {
	c.say(0, "%s.\nAre you sure you want to continue setting?(Y/N)", risk)
	var answer string
	_, _ = fmt.Fscan(c.input, &answer) // No answer is a no.
	return answer == "Y" || answer == "y"
}

// onChip runs a command on the chip that -i and -c name. The A5 takes no -c.
func onChip(run func(*call, chip) int) func(*call) int {
	return func(c *call) int {
		index := c.index
		if c.family == ascend.ChipA5 {
			index++
		}
		i := slices.IndexFunc(c.chips, func(other chip) bool { return other.card == c.card && other.index == index })
		if i < 0 {
			return c.say(exitInvalid, "Error parameter of -i")
		}
		return run(c, c.chips[i])
	}
}

func (c *call) remap() int {
	if c.phy < 0 || c.phy >= len(c.chips) {
		return c.say(exitInvalid, "Error parameter of -p")
	}
	chip := c.chips[c.phy]
	return c.say(0, "\t%-30s:%d\n\t%-30s:%d\n\t%-30s:%d\n\t%-30s:%d",
		"Chip Physical ID", c.phy, "Chip Logic ID", c.phy, "NPU ID", chip.card, "Chip ID", chip.index)
}

func (c *call) showShare(chip chip) int {
	if c.has(sharedFile(chip.number)) {
		return c.field("Device-share Status", "True")
	}
	return c.field("Device-share Status", "False")
}

func (c *call) setShare(chip chip) int {
	wholeCard := c.family == ascend.ChipA3
	asks := wholeCard || c.enable == 1
	if asks && !c.confirmed("There are security risks when opening device sharing") {
		return exitAborted
	}
	if c.has(BrokenChip(chip.number)) {
		return c.fail(exitFailed, "Failed to set chip device-share")
	}
	var errs []error
	for _, other := range c.chips {
		changesToo := wholeCard && other.card == chip.card
		if other == chip || changesToo {
			key := fmt.Sprintf("npu-smi set -t device-share -i %d -c %d -d ", other.card, other.index)
			if c.family == ascend.ChipA5 {
				key = fmt.Sprintf("npu-smi set -t device-share -i %d -d ", other.card)
			}
			errs = append(errs, c.mark(sharedFile(other.number), c.enable == 1), savedShares.save(c.Host, key, fmt.Sprint(key, c.enable)))
		}
	}
	return c.done("Set chip device-share successfully", errs...)
}
