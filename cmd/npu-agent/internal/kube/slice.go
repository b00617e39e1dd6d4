package kube

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
)

// SliceResource is what a Query names to get ResourceSlices.
const SliceResource = "resourceslices"

var sliceVersion = schema.GroupVersion{Group: "resource.k8s.io", Version: "v1"}

// ResourceSlice is the part of Kubernetes' type that the agent reads. Linking the whole
// API group would cost every agent memory, also in a cluster without DRA.
type ResourceSlice struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Driver  string    `json:"driver"`
		Pool    SlicePool `json:"pool"`
		Devices []Device  `json:"devices"`
	} `json:"spec"`
}

// SlicePool is the set of devices that a slice is a part of.
type SlicePool struct {
	Name       string `json:"name"`
	Generation int64  `json:"generation"`
}

// Device is one device of a ResourceSlice.
type Device struct {
	Name   string        `json:"name"`
	Taints []DeviceTaint `json:"taints,omitempty"`
}

// DeviceTaint keeps claims off a device, unless its effect is None.
type DeviceTaint struct {
	Key    string `json:"key"`
	Effect string `json:"effect"`
}

// ResourceSliceList is a list of them.
type ResourceSliceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []ResourceSlice `json:"items"`
}

// DeepCopyObject makes it a runtime.Object.
func (s *ResourceSlice) DeepCopyObject() runtime.Object { return copyOf(s) }

// DeepCopyObject makes it a runtime.Object.
func (l *ResourceSliceList) DeepCopyObject() runtime.Object { return copyOf(l) }

func copyOf[T ResourceSlice | ResourceSliceList](original *T) *T {
	// Both types are plain data.
	data, _ := json.Marshal(original)
	copied := new(T)
	_ = json.Unmarshal(data, copied)
	return copied
}

// newSliceClient speaks JSON, since protobuf needs the generated types.
func newSliceClient(config *rest.Config) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(sliceVersion, &ResourceSlice{}, &ResourceSliceList{})
	metav1.AddToGroupVersion(scheme, sliceVersion)
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &sliceVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	return rest.RESTClientFor(config)
}
