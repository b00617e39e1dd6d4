package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
)

func flagsTitle(section string) string { return "Flags of " + literal.Code(section) }

// flagTables lists what the program of each section accepts, and in which versions.
func flagTables(sections []string) (text string, err error) {
	for _, section := range sections {
		versions, err := versionsOfProgram(node.Component(section))
		if err != nil {
			return "", err
		}
		text += "\n### " + flagsTitle(section) + "\n\nThe program is " + literal.Code(versions[0].Binary) + ".\n\n" + flagTable(versions)
	}
	return text, nil
}

// versionsOfProgram lists a program in each of its versions, oldest first. Volcano's go by Volcano's own versions.
func versionsOfProgram(component node.Component) (versions []fn.Program, err error) {
	var releases, volcanoes []string
	for _, release := range fn.Releases() {
		releases = append(releases, release.Name)
		for _, line := range release.Volcanoes {
			if !slices.Contains(volcanoes, line) {
				volcanoes = append(volcanoes, line)
			}
		}
	}
	byDefault, err := fn.ProgramOf(component, "")
	if err != nil {
		return nil, err
	}
	if byDefault.Volcano {
		releases = volcanoes
	}
	for _, release := range releases {
		program, err := fn.ProgramOf(component, release)
		if err != nil {
			return nil, err
		}
		versions = append(versions, program)
	}
	return versions, nil
}

func flagTable(versions []fn.Program) string {
	foundIn := map[fn.Flag][]int{}
	for i, program := range versions {
		for _, flag := range program.Flags {
			foundIn[flag] = append(foundIn[flag], i)
		}
	}
	flags := slices.SortedFunc(maps.Keys(foundIn), func(a, b fn.Flag) int {
		if a.Name == b.Name {
			return foundIn[a][0] - foundIn[b][0]
		}
		return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name))
	})
	table := literal.Header("Flag", "Accepts", "Versions")
	for _, flag := range flags {
		first, last := slices.Min(foundIn[flag]), slices.Max(foundIn[flag])
		table += literal.Row(literal.Code(flag.Name), prose.Replace(flag.Accepts), describeSpan(versions, first, last))
	}
	return table
}

func describeSpan(versions []fn.Program, first, last int) string {
	inOldest, inNewest := first == 0, last == len(versions)-1
	switch {
	case inOldest && inNewest:
		return "all"
	case inNewest:
		return "from " + versions[first].Version
	case inOldest:
		return "before " + versions[last+1].Version
	}
	return "from " + versions[first].Version + ", before " + versions[last+1].Version
}
