package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// file is an entry of an archive or a layer. A name that ends in a slash is a directory.
type file struct {
	name string
	mode int64
	data []byte
}

// epoch is the time of every file and image: the earliest that ZIP can hold in
// every time zone.
var epoch = time.Date(1980, time.January, 2, 0, 0, 0, 0, time.UTC)

// readTree returns the files at and below top, named from dir, in lexical order.
func readTree(dir, top string) ([]file, error) {
	var files []file
	tree := os.DirFS(dir)
	err := fs.WalkDir(tree, top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(tree, path)
		mode := int64(0o644)
		if bytes.HasPrefix(data, []byte("#!")) {
			mode = 0o755
		}
		files = append(files, file{path, mode, data})
		return err
	})
	return files, err
}

func asTar(files []file) ([]byte, error) {
	var buffer bytes.Buffer
	w := tar.NewWriter(&buffer)
	for _, f := range files {
		// With no type given, the writer goes by the slash.
		if err := w.WriteHeader(&tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.data)), ModTime: epoch}); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buffer.Bytes(), err
}

func asTarGz(files []file) ([]byte, error) {
	plain, err := asTar(files)
	if err != nil {
		return nil, err
	}
	var buffer bytes.Buffer
	w := gzip.NewWriter(&buffer)
	_, err = w.Write(plain)
	err = errors.Join(err, w.Close())
	return buffer.Bytes(), err
}

func asZip(files []file) ([]byte, error) {
	var buffer bytes.Buffer
	w := zip.NewWriter(&buffer)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: epoch}
		header.SetMode(fs.FileMode(f.mode))
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buffer.Bytes(), err
}

// publish puts a file into the output directory, and lists it in the checksums
// with this version's other files.
func (r release) publish(name string, data []byte) error {
	if err := r.write(name, data); err != nil {
		return err
	}
	fmt.Println(filepath.Join(r.out, name))
	entries, err := os.ReadDir(r.out)
	if err != nil {
		return err
	}
	var sums []byte
	for _, entry := range entries {
		isThisVersions := strings.HasPrefix(entry.Name(), "npu-") && strings.Contains(entry.Name(), "_"+r.version+"_")
		if isThisVersions && !entry.IsDir() {
			data, err := os.ReadFile(filepath.Join(r.out, entry.Name()))
			if err != nil {
				return err
			}
			sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), entry.Name())
		}
	}
	return r.write("SHA256SUMS", sums)
}

func (r release) write(name string, data []byte) error {
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	partial := filepath.Join(r.out, ".partial")
	if err := os.WriteFile(partial, data, 0o644); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(r.out, name))
}
