package components

import (
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/internal/catalog"
)

// ProgramOf returns the program of a component's main workload, or nil if its flags are not listed.
func ProgramOf(name catalog.Name) *release.Program {
	for _, row := range rows {
		if row.Name == name && len(row.Workloads) > 0 {
			return row.Workloads[0].Dialect.Program()
		}
	}
	return nil
}

// MainContainers names the main container of each of a component's workloads.
func MainContainers(name catalog.Name) []string {
	var names []string
	for _, row := range rows {
		for _, workload := range row.Workloads {
			if row.Name == name {
				names = append(names, workload.Container)
			}
		}
	}
	return names
}
