package released

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

var (
	commandList = regexp.MustCompile(`(?s)Available Commands:\n(.*?)\n\n`)
	commandName = regexp.MustCompile(`(?m)^  (\S+)`)
	flagNames   = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)`)
)

func TestCommandsAndFlagsStay(t *testing.T) {
	var now []string
	var walk func(program string, words ...string)
	walk = func(program string, words ...string) {
		help, err := exec.Command(testtool.Program(t, program), append(slices.Clone(words), "--help")...).CombinedOutput()
		if err != nil {
			t.Fatalf("%s %v --help: %v\n%s", program, words, err, help)
		}
		command := strings.Join(append([]string{program}, words...), " ")
		now = append(now, command)
		// A command's global flags are listed once, with the program.
		own, _, _ := strings.Cut(string(help), "Global Flags:")
		for _, match := range flagNames.FindAllStringSubmatch(own, -1) {
			if match[2] != "--help" {
				now = append(now, strings.TrimSpace(command+" "+match[2]+" "+match[1]))
			}
		}
		if list := commandList.FindStringSubmatch(own); list != nil {
			for _, match := range commandName.FindAllStringSubmatch(list[1], -1) {
				if match[1] != "help" && match[1] != "completion" {
					walk(program, append(slices.Clone(words), match[1])...)
				}
			}
		}
	}
	for _, program := range []string{"npu-render", "kubectl-npu", "npu-agent", "npu-setup"} {
		walk(program)
	}
	keeps(t, "commands.txt", now)
}
