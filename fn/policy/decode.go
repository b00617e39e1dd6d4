package policy

import (
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/decode"
	"github.com/npu-render/npu-render/fn/internal/finding"
)

// MaxSize is the most bytes that Decode reads. The API server stores no object
// above 1.5 MiB, so every policy that the operator ran fits.
const MaxSize = decode.MaxSize

const (
	maxPools   = 500
	maxPatches = 200
)

// Decode reads the one policy in data: YAML or JSON, in UTF-8 or in UTF-16 with a
// byte-order mark, by itself, among other documents or in a List. It always returns a
// document; what was wrong comes with the findings of rendering it. file is only a
// name for them.
func Decode(file string, data []byte) *Document {
	var policy NPUClusterPolicy
	read := decode.Object(data, Kind, &policy)
	excess := append(tooMany("pools", len(policy.Spec.Pools), maxPools), tooMany("patches", len(policy.Spec.Patches), maxPatches)...)
	doc := &Document{File: file, Text: read.Text, found: append(read.Findings, excess...), places: read.Places}
	if doc.Has("spec") && !read.Stopped && len(excess) == 0 {
		decode.Defaults(&policy.Spec)
		doc.switchOnWrittenParts(&policy.Spec)
		doc.Policy = &policy
	}
	return doc
}

func tooMany(list string, count, limit int) Findings {
	if count <= limit {
		return nil
	}
	return Findings{finding.New(finding.LimitExceeded, field.NewPath("spec", list), "there are %d %s; the limit is %d", count, list, limit)}
}
