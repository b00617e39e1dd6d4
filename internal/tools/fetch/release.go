package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"time"
)

// fromRelease downloads a program and checks it against its published checksum.
// After a failure there is no file under the program's name.
func (f fetcher) fromRelease(p program) error {
	fmt.Fprintln(f.log, "downloading", p.url)
	sums, err := get(p.checksums)
	if err != nil {
		return err
	}
	data, err := get(p.url)
	if err != nil {
		return err
	}
	if got, want := fmt.Sprintf("%x", sha256.Sum256(data)), checksumOf(path.Base(p.url), string(sums)); got != want {
		return fmt.Errorf("the download has SHA-256 %s, but %s says %q", got, p.checksums, want)
	}
	if strings.HasSuffix(p.url, ".tar.gz") {
		if data, err = unpack(data, p.name); err != nil {
			return fmt.Errorf("find the program in %s: %w", p.url, err)
		}
	}
	partial := f.bin("." + p.name + ".partial")
	if err := os.WriteFile(partial, data, 0o755); err != nil {
		return err
	}
	return os.Rename(partial, f.bin(p.name))
}

func get(url string) ([]byte, error) {
	client := http.Client{Timeout: 15 * time.Minute}
	response, err := client.Get(url)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("get %s: %s", url, response.Status)
	}
	return io.ReadAll(response.Body)
}

// checksumOf reads either sha256sum's output or a bare checksum.
func checksumOf(file, sums string) string {
	for line := range strings.Lines(sums) {
		words := strings.Fields(line)
		namesFile := len(words) == 2 && strings.TrimPrefix(words[1], "*") == file
		if len(words) == 1 || namesFile {
			return words[0]
		}
	}
	return ""
}

func unpack(archive []byte, name string) ([]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return nil, err
	}
	files := tar.NewReader(plain)
	for {
		header, err := files.Next()
		if err != nil {
			return nil, err
		}
		if header.Typeflag == tar.TypeReg && path.Base(header.Name) == name {
			return io.ReadAll(files)
		}
	}
}
