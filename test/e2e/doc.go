// Package e2e tests the built packages together, as a platform engineer uses them.
// It is a module of its own because it needs a registry. docs/contributing/testing.md says what
// is real here and what is a stand-in.
package e2e
