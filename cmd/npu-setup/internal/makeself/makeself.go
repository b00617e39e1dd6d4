// Package makeself reads the self-extracting archives in which Huawei ships its
// software, without running them.
package makeself

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strconv"
	"strings"
)

// Limits on an archive. The runtime refuses any file of its own above MaxMember.
const (
	MaxMember   = 100 << 20
	MaxUnpacked = 256 << 20
	maxHeader   = 256 << 10
)

// Read checks an archive's length, gzip's CRC and any SHA-256, and returns its regular files by relative path.
// It refuses the whole archive if any member, or any link's target, lies outside it.
func Read(archive []byte) (map[string][]byte, error) {
	payload, err := payloadOf(archive)
	if err != nil {
		return nil, err
	}
	unzipped, err := gzip.NewReader(bytes.NewReader(payload))
	if err != nil {
		return nil, fmt.Errorf("its payload is not gzip: %w", err)
	}
	limited := &io.LimitedReader{R: unzipped, N: MaxUnpacked}
	files, err := members(tar.NewReader(limited))
	if err == nil {
		// gzip checks its CRC at the end of the stream, which tar does not read to.
		if _, err = io.Copy(io.Discard, limited); err != nil {
			err = fmt.Errorf("reading its payload: %w", err)
		}
	}
	if limited.N == 0 {
		return nil, errTooLarge
	}
	if err != nil {
		return nil, err
	}
	return files, nil
}

var errTooLarge = fmt.Errorf("it unpacks to more than %d MiB", MaxUnpacked>>20)

func variable(header []byte, name, pattern string) (string, error) {
	match := regexp.MustCompile(`(?m)^` + name + `="?(` + pattern + `)"?$`).FindSubmatch(header)
	if match == nil {
		return "", fmt.Errorf("its Makeself header has no usable %s", name)
	}
	return string(match[1]), nil
}

func payloadOf(archive []byte) ([]byte, error) {
	header := archive[:min(len(archive), maxHeader)]
	var values [3]string
	for i, v := range [][2]string{{"skip", `\d{1,6}`}, {"filesizes", `\d{1,9}`}, {"SHA", `[0-9a-fA-F]{64}`}} {
		var err error
		if values[i], err = variable(header, v[0], v[1]); err != nil {
			return nil, err
		}
	}
	lines, _ := strconv.Atoi(values[0])
	size, _ := strconv.Atoi(values[1])
	payload := archive
	for range lines {
		_, payload, _ = bytes.Cut(payload, []byte("\n"))
	}
	if len(payload) < size {
		return nil, fmt.Errorf("it is cut short: %d of %d payload bytes", len(payload), size)
	}
	payload = payload[:size]
	// Makeself writes zeros when it is not asked for a digest, as in the runtime's archives from 6.0.0 to 7.2.
	if strings.Trim(values[2], "0") == "" {
		return payload, nil
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(payload)); !strings.EqualFold(sum, values[2]) {
		return nil, fmt.Errorf("its payload has SHA-256 %s, but its header says %s", sum, values[2])
	}
	return payload, nil
}

func members(archive *tar.Reader) (map[string][]byte, error) {
	files, total := map[string][]byte{}, int64(0)
	for {
		member, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files, nil
		}
		if err != nil {
			return nil, fmt.Errorf("reading its payload: %w", err)
		}
		name := path.Clean(member.Name)
		if !fs.ValidPath(name) || !linksInside(name, member) {
			return nil, fmt.Errorf("its member %q leaves the target directory", member.Name)
		}
		if member.Typeflag != tar.TypeReg {
			continue
		}
		if member.Size > MaxMember {
			return nil, fmt.Errorf("its member %q is larger than %d MiB", member.Name, MaxMember>>20)
		}
		total += member.Size
		if total > MaxUnpacked { // A sparse member is larger than its stream.
			return nil, errTooLarge
		}
		if files[name], err = io.ReadAll(archive); err != nil {
			return nil, fmt.Errorf("reading its member %q: %w", member.Name, err)
		}
	}
}

func linksInside(name string, member *tar.Header) bool {
	switch member.Typeflag {
	case tar.TypeSymlink:
		return !path.IsAbs(member.Linkname) && fs.ValidPath(path.Join(path.Dir(name), member.Linkname))
	case tar.TypeLink:
		return fs.ValidPath(path.Clean(member.Linkname))
	}
	return true
}
