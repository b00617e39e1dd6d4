package components

import (
	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/internal/catalog"
)

// workloadsOf returns none for a component that has no row.
func workloadsOf(name catalog.Name) []build.Workload {
	for _, row := range rows {
		if row.Name == name {
			return row.Workloads
		}
	}
	return nil
}

// ProgramOf returns the program of a component's main workload, or nil if its flags are not listed.
func ProgramOf(name catalog.Name) *release.Program {
	if workloads := workloadsOf(name); len(workloads) > 0 {
		return workloads[0].Dialect.Program()
	}
	return nil
}

// MainContainers names the main container of each of a component's workloads.
func MainContainers(name catalog.Name) (names []string) {
	for _, workload := range workloadsOf(name) {
		names = append(names, workload.Container)
	}
	return names
}
