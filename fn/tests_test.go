package fn_test

import (
	"strings"
	"testing"
)

func TestATestsImageThatCannotBeUsedIsReportedAtItsEntry(t *testing.T) {
	for spec, want := range map[string]string{
		"tests: {pytorch: [{chip: 910B}, {chip: 910B, image: own}]}":     "spec.tests.pytorch[1].chip: the 910B is listed twice",
		"tests: {pytorch: [{chip: 310B}]}":                               "spec.tests.pytorch[0]: the vendor publishes no PyTorch image",
		"tests: {pytorch: [{chip: A3, image: 'Torch:a b'}]}":             `spec.tests.pytorch[0].image: "Torch:a b" is not an image reference`,
		"tests: {pytorch: [{chip: A4}]}":                                 "spec.tests.pytorch[0].chip",
		"tests: {pytorch: [{chip: A3}]}, agent: {managed: false}":        "spec.tests.pytorch: only lists the images",
		"tests: {pytorch: [{chip: A3}]}, images: {requireDigests: true}": "-a3-ubuntu22.04-py3.11 has no digest",
	} {
		got := findingsText(renderText(header + "spec: {driver: {version: 25.5.0}, " + spec + "}"))
		if strings.Count(got, want) != 1 {
			t.Errorf("%s: want %q once in:\n%s", spec, want, got)
		}
	}
}
