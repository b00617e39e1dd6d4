// Package mindcluster checks our manifests and our verdicts against MindCluster's and
// Volcano's real programs. Its tests have the build tag vendorsuite; see docs/contributing/vendor-suite.md.
package mindcluster
