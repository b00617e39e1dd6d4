package workload

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// ClaimAPIVersion is that of the two kinds that ask for devices.
const ClaimAPIVersion = "resource.k8s.io/v1"

// The kinds that ask for devices on behalf of pods. They have no roles.
const (
	ResourceClaim         Kind = "ResourceClaim"
	ResourceClaimTemplate Kind = "ResourceClaimTemplate"
)

// DeviceRequest is a claim's wish for devices of one class.
type DeviceRequest struct {
	Class string
	// Count is 0 for all of a node's.
	Count    int
	Capacity corev1.ResourceList
	At       *field.Path
}

// claimSpec has only the fields that the rules read. A request that lists alternatives is left to the cluster.
type claimSpec struct {
	Devices struct {
		Requests []struct {
			Exactly *struct {
				DeviceClassName string `json:"deviceClassName"`
				AllocationMode  string `json:"allocationMode"`
				Count           int    `json:"count"`
				Capacity        struct {
					Requests corev1.ResourceList `json:"requests"`
				} `json:"capacity"`
			} `json:"exactly"`
		} `json:"requests"`
	} `json:"devices"`
}

func (s claimSpec) requests(at *field.Path) (all []DeviceRequest) {
	for i, request := range s.Devices.Requests {
		exactly := request.Exactly
		if exactly == nil {
			continue
		}
		count := cmp.Or(exactly.Count, 1)
		if exactly.AllocationMode == "All" {
			count = 0
		}
		place := at.Child("devices", "requests").Index(i).Child("exactly")
		all = append(all, DeviceRequest{exactly.DeviceClassName, count, exactly.Capacity.Requests, place})
	}
	return all
}

type resourceClaim struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     claimSpec         `json:"spec"`
}

func (c *resourceClaim) Workload() Workload {
	return Workload{Kind: ResourceClaim, ObjectMeta: c.Metadata, Devices: c.Spec.requests(spec)}
}

type resourceClaimTemplate struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Spec claimSpec `json:"spec"`
	} `json:"spec"`
}

func (t *resourceClaimTemplate) Workload() Workload {
	return Workload{Kind: ResourceClaimTemplate, ObjectMeta: t.Metadata, Devices: t.Spec.Spec.requests(spec.Child("spec"))}
}

// IsClaim reports whether the kind asks for devices, and makes no pods.
func (k Kind) IsClaim() bool { return k == ResourceClaim || k == ResourceClaimTemplate }

// claimFor returns the one of Claims that an entry of a pod's resourceClaims names.
func (w Workload) claimFor(entry corev1.PodResourceClaim) (Workload, bool) {
	kind, name := ResourceClaimTemplate, ptr.Deref(entry.ResourceClaimTemplateName, "")
	if entry.ResourceClaimName != nil {
		kind, name = ResourceClaim, *entry.ResourceClaimName
	}
	i := slices.IndexFunc(w.Claims, func(claim Workload) bool {
		return claim.Kind == kind && claim.Name == name && claim.Namespace == w.Namespace
	})
	if i < 0 {
		return Workload{}, false
	}
	return w.Claims[i], true
}

// UsesClaims reports whether any of the workload's pods names one of its Claims.
func (w Workload) UsesClaims() bool {
	return slices.ContainsFunc(w.Roles, func(role Role) bool {
		return slices.ContainsFunc(role.Template.Spec.ResourceClaims, func(entry corev1.PodResourceClaim) bool {
			_, known := w.claimFor(entry)
			return known
		})
	})
}
