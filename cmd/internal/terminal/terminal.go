// Package terminal says how output may be styled.
package terminal

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Coloured reports whether w is a terminal that shows colours, and NO_COLOR is not set.
func Coloured(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd()))
}
