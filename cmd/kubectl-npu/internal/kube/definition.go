package kube

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Definition is the part of a CustomResourceDefinition that the commands read.
type Definition struct {
	Spec struct {
		Group string `json:"group"`
		Names struct {
			Kind string `json:"kind"`
		} `json:"names"`
		Versions []DefinitionVersion `json:"versions"`
	} `json:"spec"`
	Status struct {
		StoredVersions []string `json:"storedVersions"`
	} `json:"status"`
}

// Defines returns the kind that a CustomResourceDefinition adds.
func Defines(crd *Object) (schema.GroupKind, error) {
	definition, err := As[Definition](crd)
	return schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}, err
}

// DefinitionVersion is one version of a custom kind.
type DefinitionVersion struct {
	Name   string `json:"name"`
	Served bool   `json:"served"`
	Schema struct {
		Root Schema `json:"openAPIV3Schema"`
	} `json:"schema"`
}

// Schema says which fields the API server keeps.
type Schema struct {
	Properties map[string]Schema `json:"properties"`
	Items      *Schema           `json:"items"`
	// Open keeps fields that Properties does not name.
	Open bool `json:"x-kubernetes-preserve-unknown-fields"`
}
