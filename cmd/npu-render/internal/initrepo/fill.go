package initrepo

import "sigs.k8s.io/kustomize/kyaml/yaml"

// fill returns an overlay with some of its values changed, and its comments kept.
// The overlays are built in, and any text can be a value, so it cannot fail.
func fill(overlay string, edits ...yaml.Filter) string {
	document := yaml.MustParse(overlay)
	if err := document.PipeE(edits...); err != nil {
		panic(err)
	}
	return document.MustString()
}

// set makes the value at a path the given text, in quotes if YAML could take it for anything else.
func set(text string, path ...string) yaml.Filter {
	return yaml.Tee(yaml.LookupCreate(yaml.ScalarNode, path...), yaml.FilterFunc(func(value *yaml.RNode) (*yaml.RNode, error) {
		value.YNode().SetString(text)
		if yaml.IsValueNonString(text) {
			value.YNode().Style = yaml.DoubleQuotedStyle
		}
		return value, nil
	}))
}
