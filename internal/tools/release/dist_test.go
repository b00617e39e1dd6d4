package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gomodule "golang.org/x/mod/module"
	modzip "golang.org/x/mod/zip"
)

func TestAnArchiveFromACloneIsReproducibleAndDoesTheMainJob(t *testing.T) {
	t.Parallel()
	first, second := clone(t), clone(t)
	sh(t, first, "make dist image PLATFORMS="+native)
	sh(t, second, "umask 077; chmod -R go= .; make dist image PLATFORMS="+native, "TZ=Asia/Shanghai", "GOAMD64=v2", "GOFLAGS=-buildvcs=true")
	sums := sh(t, first, "cat dist/SHA256SUMS")
	if again := sh(t, second, "cat dist/SHA256SUMS"); again != sums || strings.Count(sums, "\n") != 3 {
		t.Errorf("want the same three checksums twice, got\n%s\nand\n%s", sums, again)
	}
	sh(t, first, "cd dist; sha256sum -c SHA256SUMS")

	unpacked := t.TempDir()
	sh(t, first, `tar -xzf dist/npu-render_`+testVersion+`_*.tar.gz --strip-components=1 -C "$TARGET"`, "TARGET="+unpacked)
	check(t, os.RemoveAll(first))
	rendersTheStack(t, sh(t, unpacked, "./npu-render render "+policy))
	for _, command := range []string{"npu-render version", "kubectl-npu version", "npu-agent --version", "npu-setup --version"} {
		reportsTheVersion(t, command, sh(t, unpacked, "./"+command))
	}
}

func TestABuildInACloneKnowsItsVersion(t *testing.T) {
	t.Parallel()
	dir := clone(t)
	reportsTheVersion(t, "make build", sh(t, dir, "make -s build PROGRAMS=./cmd/npu-render; bin/npu-render version"))
	rendersTheStack(t, sh(t, dir, `GOBIN=$PWD/bin go install -buildvcs=true ./cmd/npu-render; bin/npu-render render `+policy))
}

func TestGoInstallWorksFromAModuleProxy(t *testing.T) {
	t.Parallel()
	dir, home := clone(t), t.TempDir()
	var archive bytes.Buffer
	check(t, modzip.CreateFromDir(&archive, gomodule.Version{Path: module, Version: testVersion}, dir))
	versions := filepath.Join(home, "proxy", module, "@v")
	check(t, os.MkdirAll(versions, 0o755))
	for name, data := range map[string][]byte{
		"list":                []byte(testVersion + "\n"),
		testVersion + ".info": []byte(`{"Version":"` + testVersion + `"}`),
		testVersion + ".mod":  must(os.ReadFile(filepath.Join(dir, "go.mod"))),
		testVersion + ".zip":  archive.Bytes(),
	} {
		check(t, os.WriteFile(filepath.Join(versions, name), data, 0o644))
	}
	// The dependencies come from this machine's module cache. The made-up version
	// must not get into it, so the install has a cache of its own.
	sh(t, dir, "go list -deps ./cmd/npu-render")
	cache := strings.TrimSpace(sh(t, dir, "go env GOMODCACHE"))
	sh(t, home, "go install -modcacherw "+module+"/cmd/npu-render@latest", "GOBIN="+home,
		"GOSUMDB=off", "GOMODCACHE="+filepath.Join(home, "cache"),
		"GOPROXY=file://"+filepath.Join(home, "proxy")+",file://"+filepath.Join(cache, "cache", "download"))
	reportsTheVersion(t, "go install", sh(t, home, "./npu-render version"))
	rendersTheStack(t, sh(t, home, `./npu-render render - <"$POLICY"`, "POLICY="+filepath.Join(dir, policy)))
}

func TestAZipArchiveHoldsItsFiles(t *testing.T) {
	data := must(asZip([]file{{"top/npu-render.exe", 0o755, []byte("program")}}))
	files := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
	if got := must(fs.ReadFile(files, "top/npu-render.exe")); string(got) != "program" {
		t.Errorf("got %q", got)
	}
}

func TestAnArchiveThatWasUnpackedInPlaceIsLeftOutOfTheChecksums(t *testing.T) {
	r, p := release{out: t.TempDir(), version: testVersion}, platform{"linux", "arm64"}
	check(t, os.Mkdir(filepath.Join(r.out, r.folderName(p)), 0o755))
	check(t, r.publish(r.archiveName(p), []byte("archive")))
	if got := sh(t, r.out, "sha256sum -c SHA256SUMS"); got != r.archiveName(p)+": OK\n" {
		t.Errorf("got %q", got)
	}
}

func TestBadSettingsAreRefusedBeforeAnythingIsBuilt(t *testing.T) {
	for args, want := range map[string]string{
		"-version v1+dirty -platforms linux/amd64 dist":                               "cannot be an image's tag",
		"-version v1 -platforms linux dist":                                           "not of the form OS/ARCH",
		"-version v1 dist":                                                            "PLATFORMS is empty",
		"-version v1 -platforms darwin/arm64 image":                                   "images are for Linux",
		"-version v1 -platforms linux/amd64 push":                                     "name a registry",
		"-version v1 -platforms linux/amd64 release":                                  "name a registry",
		"-version v1 -platforms linux/amd64 -registry myregistry push":                "must be a host name",
		"-version v1 -platforms linux/amd64 -registry http://127.0.0.1:1 release":     "must be a host name",
		"-version v1 -platforms linux/amd64 -registry 127.0.0.1:1/NPU release":        "in lower case",
		"-version v1.2.3 -platforms linux/amd64 -download-url files release":          "DOWNLOAD_URL must be",
		"-version v1 -platforms linux/amd64 -download-url http://127.0.0.1:1 release": "krew needs a VERSION",
	} {
		if err := run(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", args, err, want)
		}
	}
}
