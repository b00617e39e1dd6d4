package host

import (
	"runtime"
	"strings"
)

// Machine is the host's architecture, as uname spells it.
func Machine() string {
	if runtime.GOARCH == "arm64" {
		return "aarch64"
	}
	return "x86_64"
}

// Arch returns the Go name of the architecture that a file name mentions, or "".
func Arch(name string) string {
	name = strings.ToLower(name)
	switch {
	case strings.Contains(name, "aarch64"), strings.Contains(name, "arm64"):
		return "arm64"
	case strings.Contains(name, "x86"), strings.Contains(name, "amd64"):
		return "amd64"
	}
	return ""
}

// FitsArch reports whether a file name mentions this architecture, or none.
func FitsArch(name string) bool { return Arch(name) == "" || Arch(name) == runtime.GOARCH }
