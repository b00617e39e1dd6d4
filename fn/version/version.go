// Package version tells which version of the project a program was built from.
package version

import "runtime/debug"

// version is set by release builds, with the linker's -X flag.
var version string

// String returns the version that the linker was given, else the module version
// that the go command recorded (go install, or a build in a Git checkout), else
// "dev". A recorded version can hold "+", which an image tag cannot.
func String() string {
	info, _ := debug.ReadBuildInfo()
	return choose(version, info)
}

func choose(linked string, info *debug.BuildInfo) string {
	switch {
	case linked != "":
		return linked
	case info != nil && info.Main.Version != "" && info.Main.Version != "(devel)":
		return info.Main.Version
	default:
		return "dev"
	}
}
