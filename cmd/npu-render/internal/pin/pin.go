// Package pin writes image digests into a policy's file, and changes nothing else in it.
package pin

import (
	"bytes"
	"cmp"
	_ "crypto/sha256" // Makes sha256 digests valid.
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"strings"

	"github.com/distribution/reference"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

// Digests holds digests by image, as spec.images.digests does.
type Digests map[string]string

// Read reads lines such as name:tag@sha256:…, and skips empty lines and comments.
func Read(in io.Reader) (Digests, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), policy.MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(text) > policy.MaxSize {
		return nil, fmt.Errorf("it is larger than %d MiB", policy.MaxSize>>20)
	}
	digests, byFullName := Digests{}, Digests{}
	for i, line := range lineEnd.Split(string(text), -1) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		image, digest, _ := strings.Cut(line, "@")
		if _, err := reference.ParseNormalizedNamed(line); err != nil || digest == "" {
			return nil, fmt.Errorf("line %d is %.200q, and not an image with its digest: name:tag@sha256: and 64 hexadecimal digits", i+1, line)
		}
		earlier, repeated := byFullName[fullName(image)]
		if repeated && earlier != digest {
			return nil, fmt.Errorf("line %d gives %s a second digest", i+1, image)
		}
		if !repeated {
			digests[image], byFullName[fullName(image)] = digest, digest
		}
	}
	if len(digests) == 0 {
		return nil, errors.New("it names no image")
	}
	return digests, nil
}

// fullName is the same for each way to write an image, such as busybox and docker.io/library/busybox:latest.
func fullName(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return image
	}
	return reference.TagNameOnly(named).String()
}

// Changes returns those digests that a policy lacks, under the keys that it needs: an
// image's name before mirroring, as the policy already spells it. inUse are its images.
func (d Digests) Changes(has Digests, inUse []fn.Image) (Digests, error) {
	keys, written := map[string]string{}, Digests{}
	for key := range has {
		keys[fullName(key)] = key
	}
	sources := map[string]string{}
	for _, use := range inUse {
		source, digest, _ := strings.Cut(use.Source, "@")
		mirrored, _, _ := strings.Cut(use.Rendered, "@")
		sources[fullName(mirrored)], written[fullName(source)] = source, digest
	}
	changes, given := Digests{}, Digests{}
	for image, digest := range d {
		image = cmp.Or(sources[fullName(image)], image)
		name := fullName(image)
		if cmp.Or(given[name], digest) != digest {
			return nil, fmt.Errorf("%s and its copy in the mirror are given different digests", image)
		}
		given[name] = digest
		key, listed := keys[name]
		switch {
		case listed && has[key] != digest:
			changes[key] = digest
		case listed, written[name] == digest:
		case written[name] != "":
			return nil, fmt.Errorf("%s has a digest where the policy names it; change or remove that one", image)
		default:
			changes[image] = digest
		}
	}
	return changes, nil
}

// Write returns the file data, from which doc was decoded, with the digests set. It
// reads the result back, and fails unless that is the same policy but for those digests.
func Write(doc *policy.Document, data []byte, digests Digests) ([]byte, error) {
	saved := encodingOf(data)
	text, err := saved.NewDecoder().Bytes(data)
	if err != nil {
		return nil, err
	}
	edited, err := saved.NewEncoder().Bytes([]byte(edit(string(text), doc.Text, digests)))
	if err != nil {
		return nil, err
	}
	want := *doc.Policy
	want.Spec.Images.Digests = Digests{}
	maps.Copy(want.Spec.Images.Digests, doc.Policy.Spec.Images.Digests)
	maps.Copy(want.Spec.Images.Digests, digests)
	got := policy.Decode(doc.File, edited)
	if !reflect.DeepEqual(got.Policy, &want) || len(got.Report(nil)) > len(doc.Report(nil)) {
		return nil, errors.New("spec.images.digests cannot be changed by itself here; write spec.images out, with no alias or merge key (<<)")
	}
	return edited, nil
}

// encodingOf gives an encoding that writes data back as it is. A byte-order mark stays part of the text.
func encodingOf(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}
