// Package npusmi asks the host's npu-smi about its chips, and changes how they are cut and shared.
//
// npu-smi exits 0 after many a refusal, such as in a virtual machine, so only what it prints counts.
package npusmi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Tool is a host's npu-smi. It is a function like Host.Run.
type Tool func(context.Context, host.Command) (string, error)

// Refusal is an answer other than the one asked for. Any other error means that npu-smi gave none.
type Refusal struct{ Output string }

func (r Refusal) Error() string {
	return "npu-smi says" + cmp.Or(host.EndOfOutput(r.Output), " nothing")
}

// Refused reports whether npu-smi has answered, and not as asked.
func Refused(err error) bool {
	_, is := errors.AsType[Refusal](err)
	return is
}

// run answers yes to the question that some settings ask.
func (t Tool) run(ctx context.Context, args ...string) (string, error) {
	output, err := t(ctx, host.Command{Argv: append([]string{"npu-smi"}, args...), Input: "Y\n", Timeout: time.Minute})
	if _, exited := errors.AsType[*exec.ExitError](err); exited && output != "" {
		return "", Refusal{output}
	}
	return output, err
}

func (t Tool) info(ctx context.Context, topic string, args ...string) (string, error) {
	return t.run(ctx, append([]string{"info", "-t", topic}, args...)...)
}

func (t Tool) set(ctx context.Context, topic string, args ...string) error {
	output, err := t.run(ctx, append([]string{"set", "-t", topic}, args...)...)
	if err == nil && field(output, "Status") != "OK" {
		return Refusal{output}
	}
	return err
}

// field returns the value in the first line "NAME : VALUE", or "".
func field(output, name string) string {
	for line := range strings.Lines(output) {
		if key, value, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == name {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// Check fails unless npu-smi can reach the driver.
func (t Tool) Check(ctx context.Context) error {
	_, err := t.run(ctx, "info", "-m")
	return err
}

// Chip is one processor.
type Chip struct {
	// Number is the one in /dev/davinci0. npu-smi goes by Card and Index instead, which on some servers bear no relation to it.
	Number, Card, Index int
	// byCard is true where npu-smi takes no Index.
	byCard bool
}

func (c Chip) address() []string {
	if c.byCard {
		return []string{"-i", strconv.Itoa(c.Card)}
	}
	return []string{"-i", strconv.Itoa(c.Card), "-c", strconv.Itoa(c.Index)}
}

var deviceName = regexp.MustCompile(`^` + path.Base(ascend.CardDevicePrefix) + `(\d{1,3})$`)

// Numbers lists the chips that the driver has made a device for, in order.
func Numbers(h host.Host) (numbers []int) {
	for _, device := range h.Glob(ascend.CardDevicePrefix + "*") {
		if match := deviceName.FindStringSubmatch(path.Base(device)); match != nil {
			number, _ := strconv.Atoi(match[1]) // The pattern allows only digits.
			numbers = append(numbers, number)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// Find returns the chip of a number.
func (t Tool) Find(ctx context.Context, family ascend.Chip, number int) (Chip, error) {
	if family == ascend.ChipA5 {
		return Chip{Number: number, Card: number, byCard: true}, nil
	}
	output, err := t.info(ctx, "phyid-remap", "-p", strconv.Itoa(number))
	if err != nil {
		return Chip{}, err
	}
	chip := Chip{Number: number}
	if _, err := fmt.Sscan(field(output, "NPU ID")+" "+field(output, "Chip ID"), &chip.Card, &chip.Index); err != nil {
		return Chip{}, Refusal{output}
	}
	return chip, nil
}
