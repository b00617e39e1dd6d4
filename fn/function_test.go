package fn_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/npu-render/npu-render/fn/internal/object"
)

func TestAddingAnAnnotationLeavesTheRestOfAnObjectsTextAsItIs(t *testing.T) {
	var annotations []string
	for i, text := range awkwardTexts {
		annotations = append(annotations, "a"+strconv.Itoa(i)+": "+strconv.QuoteToASCII(text))
	}
	result := mustRender(t, "driver: {managed: false}, daemonsets: {annotations: {"+strings.Join(annotations, ", ")+"}}")
	for _, o := range result.Objects {
		const start = "\nmetadata:\n  annotations:\n"
		before, after, _ := strings.Cut(string(o.YAML), start)
		want := before + start + "    z: a/b.yaml\n    x: \"true\"\n" + after
		got, err := object.WithAnnotations(o.YAML, map[string]string{"x": "true", "z": "a/b.yaml"})
		if err != nil || string(got) != want {
			t.Errorf("%s (%v):\n%s", id(o), err, udiff.Unified("want", "got", want, string(got)))
		}
	}
}
