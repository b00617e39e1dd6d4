package fn

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// Path returns the object's file in a rendered directory or a kpt package, such as
// agent/daemonset_npu-system_npu-agent.yaml. It depends on no other object, and is
// valid and unique on every file system.
func (o Object) Path() string {
	folder := string(o.Component)
	switch {
	case folder != "":
	case o.Kind == "CustomResourceDefinition":
		folder = "crds"
	case o.Kind == "Namespace":
		folder = "namespaces"
	default:
		folder = "shared"
	}
	parts := []string{strings.ToLower(o.Kind), o.Namespace, o.Name}
	if o.Namespace == "" {
		parts = []string{parts[0], o.Name}
	}
	for i, part := range parts {
		parts[i] = fileSafe(part)
	}
	return fileSafe(strings.ToLower(folder)) + "/" + strings.Join(parts, "_") + ".yaml"
}

// fileSafe keeps an ordinary name. Any other, such as a role's with a colon or a
// capital, is cleaned and gets a hash that keeps it distinct.
func fileSafe(name string) string {
	const longest = 63
	safe := strings.Map(func(r rune) rune {
		if strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789.", r) {
			return r
		}
		return '-'
	}, strings.ToLower(name))
	if safe == name && len(name) <= longest {
		return name
	}
	return fmt.Sprintf("%.*s-%.4x", longest-9, safe, sha256.Sum256([]byte(name)))
}
