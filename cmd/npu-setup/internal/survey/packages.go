package survey

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/driver"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/makeself"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/ociruntime"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/payload"
	"github.com/npu-render/npu-render/internal/ascend"
)

// This file reads Huawei's packages. It never runs one: even --help writes to the host.

var (
	installerName = regexp.MustCompile(`(?i)-npu-(driver|firmware)_.*\.run$`)
	driverName    = regexp.MustCompile(`(?i)-npu-driver_([^_]+)_linux`)
)

// isHuaweis reports whether a file is named like a package of any chip.
func isHuaweis(name string) bool {
	return slices.ContainsFunc(ascend.Chips(), func(chip ascend.Chip) bool { return ascend.IsPackageOf(chip, name) })
}

// packages lists the local paths of the files in every place where npu-setup would look for one.
func (m *machine) packages() (found []string) {
	dirs := slices.Concat(m.packageDirs, []string{driver.StagingDir(m.Host), ociruntime.HostPayload})
	for _, process := range slices.Concat(m.setupPods("driver"), m.setupPods("runtime")) {
		if dir := process.Getenv(ascend.DriverSourceVariable); dir != "" {
			dirs = append(dirs, dir)
		}
		if files, err := m.FilesOf(process); err == nil {
			found = append(found, container{process, files}.payload()...)
		}
	}
	for _, dir := range dirs {
		found = append(found, filesIn(m.Host, dir)...)
	}
	return distinct(found)
}

func runtimeArchive(m *machine) Finding {
	var findings []Finding
	for _, local := range m.packages() {
		name := filepath.Base(local)
		if !ociruntime.ArchiveName.MatchString(name) {
			continue
		}
		data, err := readStart(os.DirFS(filepath.Dir(local)), name, makeself.MaxUnpacked)
		if err != nil {
			findings = append(findings, notSettled(name+" cannot be read"))
		} else if files, err := makeself.Read(data); err != nil {
			findings = append(findings, refuted(fmt.Sprintf("%s: %v", name, err)))
		} else {
			findings = append(findings, confirmed(fmt.Sprintf("%s has %d files", name, len(files))))
		}
	}
	return overall(findings, "there is no archive; name a directory with --packages")
}

func readStart(files fs.FS, name string, limit int64) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, limit))
}

// inZip checks a zip archive of Huawei's driver. Any other file gives no findings.
func inZip(local string, check func(archive *zip.Reader, members []string) []Finding) []Finding {
	name := filepath.Base(local)
	if !isHuaweis(name) || !payload.IsZip(name) {
		return nil
	}
	archive, err := zip.OpenReader(local)
	if err != nil {
		return []Finding{notSettled(name + " cannot be read")}
	}
	defer func() { _ = archive.Close() }()
	var members []string
	for _, member := range archive.File {
		members = append(members, path.Clean(member.Name))
	}
	return check(&archive.Reader, members)
}

func zipNames(m *machine) Finding {
	var findings []Finding
	for _, local := range m.packages() {
		findings = append(findings, inZip(local, func(_ *zip.Reader, members []string) []Finding {
			names := baseNames(members)
			seen := fmt.Sprintf("%s has %s", filepath.Base(local), list(names))
			if slices.ContainsFunc(names, func(name string) bool { return isHuaweis(name) && installerName.MatchString(name) }) {
				return []Finding{confirmed(seen)}
			}
			return []Finding{refuted(seen)}
		})...)
	}
	return overall(findings, "there is no zip archive; name a directory with --packages")
}

func installerFlags(m *machine) Finding {
	var findings []Finding
	for _, local := range m.packages() {
		findings = append(findings, flagsInHelp(os.DirFS(filepath.Dir(local)), []string{filepath.Base(local)})...)
		findings = append(findings, inZip(local, func(archive *zip.Reader, members []string) []Finding {
			return flagsInHelp(archive, members)
		})...)
	}
	return overall(findings, "there is no installer; name a directory with --packages")
}

// flagsInHelp checks the installers among some files. Makeself keeps their help in the script at their start.
func flagsInHelp(files fs.FS, names []string) (findings []Finding) {
	for _, file := range names {
		name := path.Base(file)
		if !installerName.MatchString(name) {
			continue
		}
		flags := []string{"--full", "--upgrade", "--quiet"}
		if driverName.MatchString(name) {
			flags = append(flags, "--install-for-all", "--install-path")
		}
		header, err := readStart(files, file, 256<<10)
		lacks := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return bytes.Contains(header, []byte(flag)) })
		switch {
		case err != nil || !bytes.Contains(header, []byte("--help")):
			findings = append(findings, notSettled(name+" does not start with its help"))
		case len(lacks) > 0:
			findings = append(findings, refuted("the help of "+name+" lacks "+list(lacks)))
		default:
			findings = append(findings, confirmed("the help of "+name+" has them"))
		}
	}
	return findings
}
