// Package crdgen names the packages that Volcano 1.7's CRDs are generated from.
// It has a module of its own because the pod template's schema follows the
// version of k8s.io/api, and in a larger module a newer one would win.
package crdgen

import (
	_ "volcano.sh/apis/pkg/apis/batch/v1alpha1"     // jobs
	_ "volcano.sh/apis/pkg/apis/bus/v1alpha1"       // commands
	_ "volcano.sh/apis/pkg/apis/nodeinfo/v1alpha1"  // numatopologies
	_ "volcano.sh/apis/pkg/apis/scheduling/v1beta1" // podgroups and queues
)
