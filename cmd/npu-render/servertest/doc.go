// Package servertest holds the tests that compare what npu-render claims before
// a merge, in its findings and its diff, with what a real control plane does.
package servertest
