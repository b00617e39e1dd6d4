// Package crdgen names the packages that Volcano 1.15's CRDs are generated from.
// As in MindCluster's manifest, cronjobs and nodeshards are left out.
package crdgen

import (
	_ "volcano.sh/apis/pkg/apis/batch/v1alpha1"     // jobs
	_ "volcano.sh/apis/pkg/apis/bus/v1alpha1"       // commands
	_ "volcano.sh/apis/pkg/apis/config/v1alpha1"    // colocationconfigurations
	_ "volcano.sh/apis/pkg/apis/flow/v1alpha1"      // jobflows and jobtemplates
	_ "volcano.sh/apis/pkg/apis/nodeinfo/v1alpha1"  // numatopologies
	_ "volcano.sh/apis/pkg/apis/scheduling/v1beta1" // podgroups and queues
	_ "volcano.sh/apis/pkg/apis/topology/v1alpha1"  // hypernodes
)
