package testtool

import (
	"encoding/json"
	"os/exec"
	"testing"
)

// ModuleDir downloads another project's Go module, given as path@version, and returns where its files are.
func ModuleDir(tb testing.TB, module string) string {
	tb.Helper()
	Integration(tb)
	download := exec.Command("go", "mod", "download", "-json", module)
	download.Dir = tb.TempDir() // Outside our module, whose go.sum it would change.
	output, err := download.Output()
	var downloaded struct{ Dir string }
	if err == nil {
		err = json.Unmarshal(output, &downloaded)
	}
	if err != nil {
		tb.Fatalf("download %s: %v\n%s", module, err, output)
	}
	return downloaded.Dir
}
