package schema

import (
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/fn"
)

// listReleases gives the table of releases for the fields that choose from it. For any other path it is "".
func listReleases(path []string) string {
	if field := strings.Join(path, "."); field != "spec.release" && field != "spec.volcano.version" {
		return ""
	}
	const row = "  %-9s %-19s %s\n"
	table := "\nReleases\n" + fmt.Sprintf(row, "Name", "End of maintenance", "Volcano")
	for _, release := range fn.Releases() {
		volcanoes := strings.Join(release.Volcanoes, ", ")
		if !release.Confirmed {
			volcanoes += " (the release is unconfirmed)"
		}
		table += fmt.Sprintf(row, release.Name, release.MaintainedUntil, volcanoes)
	}
	return table
}
