package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	kubectlPath = "/release/v1.34.3/bin/linux/arm64/kubectl"
	etcdRelease = "/etcd-io/etcd/releases/download/v3.4.16/"
)

// serve returns a fetcher, with nothing on PATH, whose releases are these files.
func serve(t *testing.T, files map[string]string) fetcher {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := files[r.URL.Path]; ok {
			_, _ = io.WriteString(w, body)
			return
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("PATH", t.TempDir())
	return fetcher{dir: t.TempDir(), from: "auto", goos: "linux", goarch: "arm64", kubernetes: server.URL, github: server.URL, log: io.Discard}
}

func sum(s string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s))) }

func TestWithoutMicromambaProgramsComeFromReleases(t *testing.T) {
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	content := fstest.MapFS{"etcd/README": {Data: []byte("read me")}, "etcd/etcd": {Data: []byte("the etcd")}}
	if err := errors.Join(files.AddFS(content), files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	f := serve(t, map[string]string{
		kubectlPath:             "the kubectl",
		kubectlPath + ".sha256": sum("the kubectl"),
		etcdRelease + "etcd-v3.4.16-linux-arm64.tar.gz": archive.String(),
		etcdRelease + "SHA256SUMS": sum("other") + "  etcd-v3.4.16-linux-amd64.tar.gz\n" +
			sum(archive.String()) + "  etcd-v3.4.16-linux-arm64.tar.gz\n",
	})
	if err := f.fetch([]string{"kubectl", "etcd"}); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"kubectl", "etcd"} {
		if got, err := os.ReadFile(f.bin(name)); string(got) != "the "+name || !runnable(f.bin(name)) {
			t.Errorf("%s holds %q (%v), want an executable with the release's content", name, got, err)
		}
	}
}

func TestABadDownloadInstallsNothing(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"has SHA-256":   {kubectlPath: "the kube", kubectlPath + ".sha256": sum("the kubectl")},
		"404 Not Found": {kubectlPath: "the kubectl"},
	} {
		f := serve(t, files)
		if err := f.fetch([]string{"kubectl"}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
		if left, _ := os.ReadDir(f.bin("")); len(left) > 0 {
			t.Errorf("left %v behind", left)
		}
	}
}

func TestAProgramOnPathIsNotFetched(t *testing.T) {
	f := serve(t, nil)
	if err := os.WriteFile(filepath.Join(os.Getenv("PATH"), "kubectl"), nil, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := f.fetch([]string{"kubectl"}); err != nil {
		t.Error(err)
	}
}
