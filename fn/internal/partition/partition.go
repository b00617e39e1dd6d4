// Package partition checks the files that tell vNPU and the DRA driver how to cut the cards.
package partition

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/internal/ascend"
)

// File is one of those files: a key of a ConfigMap.
type File struct {
	ConfigMap, Key string
	// Check lists what is wrong with its text.
	Check func(text string) (problems []string)
}

// The files of vNPU, and those of the DRA driver.
var (
	NodeModes    = File{"vnpu.node-mode.config", "node-mode.config.yaml", checker[nodeModes]}
	Templates    = File{"vnpu.virtual-template.config", "virtual-template-config.yaml", checker[templates]}
	Profile      = File{"dra-profile-config", "dra.config", checker[profile]}
	Capabilities = File{"vnpu-template-config", "capabilities.yaml", checker[capabilities]}
)

// checker passes over unknown keys, since newer programs may read some.
func checker[T interface{ problems() []string }](text string) []string {
	var file T
	err := yaml.Unmarshal([]byte(text), &file)
	if mismatch, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		return []string{fmt.Sprintf("%s cannot be this %s", cmp.Or(mismatch.Field, "the file"), mismatch.Value)}
	}
	if err != nil {
		return []string{err.Error()}
	}
	return file.problems()
}

func notOneOf(what, value string, allowed ...string) []string {
	if slices.Contains(allowed, value) {
		return nil
	}
	return []string{fmt.Sprintf("%s is %q, and not one of %s", what, value, strings.Join(allowed, ", "))}
}

type nodeMode struct {
	Name string `json:"name"`
	Mode string `json:"vnpu-mode"`
}

type nodeModes struct {
	NodeConfigs []nodeMode `json:"nodeConfigs"`
}

func (f nodeModes) problems() (problems []string) {
	if f.NodeConfigs == nil {
		return []string{"it has no list nodeConfigs"}
	}
	for i, n := range f.NodeConfigs {
		if n.Name == "" {
			problems = append(problems, fmt.Sprintf("entry %d names no node", i+1))
		}
		// Any other mode crashes the plugin.
		problems = append(problems, notOneOf(fmt.Sprintf("the vnpu-mode of node %q", n.Name), n.Mode, ascend.ModeSoft, ascend.ModeHard)...)
	}
	return problems
}

// HasHardNode reports whether the text of NodeModes puts any node in hard mode.
func HasHardNode(text string) bool {
	var file nodeModes
	_ = yaml.Unmarshal([]byte(text), &file) // Check reports that.
	return slices.ContainsFunc(file.NodeConfigs, func(n nodeMode) bool { return n.Mode == ascend.ModeHard })
}

// chip is an entry of either file of templates. They differ in the name of the chip's cores.
type chip struct {
	Name       string `json:"chipName"`
	Cores      int    `json:"aiCore"`
	TotalCores int    `json:"totalAiCore"`
	Templates  []struct {
		Name  string `json:"name"`
		Cores int    `json:"aiCore"`
	} `json:"templates"`
}

func (c chip) problems(cores int) (problems []string) {
	if c.Name == "" {
		problems = append(problems, "a chip has no chipName")
	}
	for _, template := range c.Templates {
		if template.Name == "" || template.Cores < 1 || template.Cores > cores {
			problems = append(problems, fmt.Sprintf("the template %q of chip %q needs a name, and an aiCore from 1 to the chip's %d",
				template.Name, c.Name, cores))
		}
	}
	return problems
}

type templates struct {
	Chips []chip `json:"vnpus"`
}

func (f templates) problems() (problems []string) {
	if f.Chips == nil {
		return []string{"it has no list vnpus"}
	}
	for _, c := range f.Chips {
		problems = append(problems, c.problems(c.Cores)...)
	}
	return problems
}

type capabilities struct {
	Chips []chip `json:"chips"`
}

func (f capabilities) problems() (problems []string) {
	if f.Chips == nil {
		return []string{"it has no list chips"}
	}
	for _, c := range f.Chips {
		problems = append(problems, c.problems(c.TotalCores)...)
	}
	return problems
}

type profile struct {
	Mounts []struct {
		HostPath      string `json:"hostPath"`
		ContainerPath string `json:"containerPath"`
	} `json:"softShareMounts"`
	Nodes map[string][]struct {
		Card   int    `json:"physicalId"`
		Mode   string `json:"vnpuMode"`
		Policy string `json:"schedulingPolicy"`
	} `json:"nodes"`
}

func (f profile) problems() (problems []string) {
	for i, mount := range f.Mounts {
		if !path.IsAbs(mount.HostPath) || !path.IsAbs(mount.ContainerPath) {
			problems = append(problems, fmt.Sprintf("mount %d needs an absolute hostPath and containerPath", i+1))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.Nodes)) {
		for _, card := range f.Nodes[name] {
			which := fmt.Sprintf(" of card %d on node %q", card.Card, name)
			problems = append(problems, notOneOf("the vnpuMode"+which, card.Mode, ascend.ModeFull, ascend.ModeSoft, ascend.ModeHard)...)
			if card.Policy != "" {
				problems = append(problems, notOneOf("the schedulingPolicy"+which, card.Policy, ascend.SharePolicies()...)...)
			}
		}
	}
	return problems
}
