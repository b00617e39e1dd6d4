package object

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// WithAnnotations adds annotations to the text that Seal returned, which must not have
// them yet. Each in turn, by key, goes to the front. Only the text up to the end of
// the metadata is parsed, so a CRD's schema is copied as it is.
func WithAnnotations(sealed []byte, annotations map[string]string) ([]byte, error) {
	head, body := cutAfterMetadata(sealed)
	var document yaml.Node
	if err := yaml.Unmarshal(head, &document); err != nil {
		return nil, err
	}
	existing := annotationsIn(&document)
	if existing == nil {
		return nil, errors.New("the object is not sealed: it has no annotations")
	}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		existing.Content = slices.Insert(existing.Content, 0, textNode(key), textNode(annotations[key]))
	}
	text, err := Encode(&document)
	return append(text, body...), err
}

// cutAfterMetadata cuts at the first key of the top level that follows metadata.
func cutAfterMetadata(text []byte) (head, body []byte) {
	end, inMetadata := 0, false
	for line := range bytes.Lines(text) {
		if topLevel := line[0] != ' ' && line[0] != '\n'; topLevel {
			if inMetadata {
				break
			}
			inMetadata = string(line) == "metadata:\n"
		}
		end += len(line)
	}
	return text[:end], text[end:]
}

func annotationsIn(document *yaml.Node) *yaml.Node {
	if len(document.Content) == 0 {
		return nil
	}
	metadata := Child(document.Content[0], "metadata")
	if metadata == nil {
		return nil
	}
	return Child(metadata, "annotations")
}
