// Command generate writes docs/assumptions.md. It runs in the directory of package survey.
package main

import (
	"fmt"
	"os"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/survey"
)

func main() {
	if err := os.WriteFile(survey.PagePath, []byte(survey.Page()), 0o644); err != nil {
		fmt.Fprintln(os.Stderr, "generate:", err)
		os.Exit(1)
	}
}
