// Package node tests the built packages on a real node, in a virtual machine. Run it with "make test-node".
// docs/contributing/node-suite.md says what is real here and what is a stand-in.
package node
