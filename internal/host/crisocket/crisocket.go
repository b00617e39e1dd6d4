// Package crisocket converts between the two spellings of a CRI endpoint that the
// kubelet accepts: a socket's path, and its unix:// URL.
package crisocket

import "strings"

const scheme = "unix://"

// Path returns the socket's path. An endpoint of another scheme comes back as it is,
// and so is no absolute path.
func Path(endpoint string) string { return strings.TrimPrefix(endpoint, scheme) }

// URL returns the endpoint with its scheme.
func URL(endpoint string) string { return scheme + Path(endpoint) }
