// Package bases embeds the kustomize bases for the renderer.
package bases

import "embed"

//go:generate go run ../internal/tools/buildbases

// Files holds what the renderer reads; its layout is not a public interface.
//
// Running kustomize on every render would cost more than all the rest, so each
// base is built ahead into built/. Volcano's CRDs, most of the output's bytes,
// are embedded as they are and never parsed.
//
//go:embed built crds/volcano-*/*.yaml */rights.yaml
var Files embed.FS
