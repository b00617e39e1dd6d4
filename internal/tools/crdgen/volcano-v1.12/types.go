// Package crdgen names the packages that Volcano 1.12's CRDs are generated from.
// They are those of 1.14.0, the nearest that could be had. It has every field
// of 1.12, and adds bounds and fields that 1.12 ignores. It shares 1.15's k8s.io/api, to save a download.
package crdgen

import (
	_ "volcano.sh/apis/pkg/apis/batch/v1alpha1"     // jobs
	_ "volcano.sh/apis/pkg/apis/bus/v1alpha1"       // commands
	_ "volcano.sh/apis/pkg/apis/flow/v1alpha1"      // jobflows and jobtemplates
	_ "volcano.sh/apis/pkg/apis/nodeinfo/v1alpha1"  // numatopologies
	_ "volcano.sh/apis/pkg/apis/scheduling/v1beta1" // podgroups and queues
	_ "volcano.sh/apis/pkg/apis/topology/v1alpha1"  // hypernodes
)
