// Package release holds what differs between the releases of MindCluster and of
// Volcano, as data: versions, compatibility, and each program's flags.
package release

import "github.com/npu-render/npu-render/internal/ascend/version"

// The tables here are written in the terms of package version.
type (
	// Version is a release of MindCluster or a version of Volcano.
	Version = version.Version
	// Span is a run of versions.
	Span = version.Span
)

// These are described in package version.
var (
	Parse  = version.Parse
	InTag  = version.InTag
	From   = version.From
	Before = version.Before
	must   = version.Must
)
