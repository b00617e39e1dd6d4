package makeself

import (
	"archive/tar"
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/test/rig/testnode"
)

// tarball gives each regular member its own name as content, unless it has a size.
func tarball(t testing.TB, members ...tar.Header) []byte {
	t.Helper()
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, member := range members {
		var content []byte
		if member.Typeflag == 0 && member.Size == 0 {
			content, member.Size = []byte(member.Name), int64(len(member.Name))
		}
		err := archive.WriteHeader(&member)
		if _, writeErr := archive.Write(content); errors.Join(err, writeErr) != nil {
			t.Fatal(err, writeErr)
		}
	}
	_ = archive.Close() // It objects to a member whose content is missing.
	return packed.Bytes()
}

func sample(t testing.TB) []byte {
	return tarball(t,
		tar.Header{Name: "./", Typeflag: tar.TypeDir}, tar.Header{Name: "./run"}, tar.Header{Name: "./assets/a"},
		tar.Header{Name: "./assets/link", Typeflag: tar.TypeSymlink, Linkname: "../run"})
}

func TestReadReturnsTheRegularFiles(t *testing.T) {
	files, err := Read(append(testnode.Makeself(sample(t)), "a signature after the payload"...))
	if diff := cmp.Diff(map[string][]byte{"run": []byte("./run"), "assets/a": []byte("./assets/a")}, files); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

// withoutDigest gives an archive the header that Makeself writes when it is not asked for a digest.
func withoutDigest(archive []byte) []byte {
	return regexp.MustCompile(`SHA="\w+"`).ReplaceAll(archive, []byte(`SHA="`+strings.Repeat("0", 64)+`"`))
}

func TestAnArchiveWithoutADigestIsReadButNoDamageToItPasses(t *testing.T) {
	good := withoutDigest(testnode.Makeself(sample(t)))
	want, err := Read(good)
	if err != nil || string(want["run"]) != "./run" {
		t.Fatal(want, err)
	}
	for at := bytes.Index(good, []byte("\x1f\x8b")); at < len(good); at++ {
		damaged := bytes.Clone(good)
		damaged[at] ^= 0x10
		// gzip's own header has bytes that mean nothing.
		if files, err := Read(damaged); err == nil && !cmp.Equal(files, want) {
			t.Errorf("with byte %d changed: got %q", at, files)
		}
		if _, err := Read(good[:at]); err == nil {
			t.Errorf("it was read though cut at byte %d", at)
		}
	}
}

func TestReadRefusesABadArchiveAndSaysWhy(t *testing.T) {
	good := testnode.Makeself(sample(t))
	wrongCRC := withoutDigest(good)
	wrongCRC[len(wrongCRC)-8]++
	with := func(member tar.Header) []byte { return testnode.Makeself(tarball(t, tar.Header{Name: "fine"}, member)) }
	for name, c := range map[string]struct {
		archive []byte
		want    string
	}{
		"an empty file":    {nil, "no usable skip"},
		"no hash":          {bytes.Replace(good, []byte("SHA="), []byte("MD5="), 1), "no usable SHA"},
		"a cut download":   {good[:len(good)-1], "cut short"},
		"a changed byte":   {append(bytes.Clone(good[:len(good)-1]), 7), "but its header says"},
		"a wrong CRC":      {wrongCRC, "invalid checksum"},
		"a parent path":    {with(tar.Header{Name: "./a/../../x"}), "leaves the target"},
		"an absolute path": {with(tar.Header{Name: "/etc/x"}), "leaves the target"},
		"a symlink out":    {with(tar.Header{Name: "a/l", Typeflag: tar.TypeSymlink, Linkname: "../../x"}), "leaves the target"},
		"an absolute link": {with(tar.Header{Name: "l", Typeflag: tar.TypeSymlink, Linkname: "/etc"}), "leaves the target"},
		"a hard link out":  {with(tar.Header{Name: "l", Typeflag: tar.TypeLink, Linkname: "../x"}), "leaves the target"},
		"a huge member":    {with(tar.Header{Name: "big", Size: MaxMember + 1}), "larger than 100 MiB"},
	} {
		if files, err := Read(c.archive); files != nil || err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %d files and %v, want %q", name, len(files), err, c.want)
		}
	}
}

// FuzzRead takes its input both as an archive and, to get past the hash, as the tar inside one.
func FuzzRead(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	longName := tarball(f, tar.Header{Name: strings.Repeat("./a/..", 40), Format: tar.FormatPAX})
	for _, seed := range [][]byte{sample(f), testnode.Makeself(sample(f)), longName} {
		f.Add(seed)
		for range 100 {
			mutant := bytes.Clone(seed)
			mutant[random.IntN(len(mutant))] = byte(random.Uint32())
			f.Add(mutant[:len(mutant)-random.IntN(2)*random.IntN(len(mutant))])
		}
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, archive := range [][]byte{input, testnode.Makeself(input)} {
			files, err := Read(archive)
			if err != nil && files != nil {
				t.Fatalf("files came with %v", err)
			}
			for name := range files {
				if !fs.ValidPath(name) {
					t.Fatalf("%q leaves the target", name)
				}
			}
		}
	})
}
