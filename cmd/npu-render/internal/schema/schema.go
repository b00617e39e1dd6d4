// Package schema holds the policy's JSON Schema, and explains fields from it.
package schema

import (
	_ "embed" // for the schema
	"encoding/json"
)

//go:generate go run ./generate

// JSON is the schema. It is parsed only by Explain, so other commands pay nothing for it.
//
//go:embed npuclusterpolicy.schema.json
var JSON string

// Definitions starts every reference in the schema.
const Definitions = "#/definitions/"

// Schema is the part of JSON Schema draft 7 that describes a policy.
type Schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Comment     string `json:"$comment,omitempty"`
	Ref         string `json:"$ref,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`
	// Type starts with the type that users should write; the rest are tolerated.
	Type    []string          `json:"type,omitempty"`
	Default json.RawMessage   `json:"default,omitempty"`
	Enum    []json.RawMessage `json:"enum,omitempty"`
	Minimum json.Number       `json:"minimum,omitempty"`
	Maximum json.Number       `json:"maximum,omitempty"`

	Items             *Schema            `json:"items,omitempty"`
	Required          []string           `json:"required,omitempty"`
	Properties        map[string]*Schema `json:"properties,omitempty"`
	PatternProperties map[string]*Schema `json:"patternProperties,omitempty"`
	// Additional is false for a struct, and the schema of the values for a map.
	Additional  json.RawMessage    `json:"additionalProperties,omitempty"`
	Definitions map[string]*Schema `json:"definitions,omitempty"`
}
