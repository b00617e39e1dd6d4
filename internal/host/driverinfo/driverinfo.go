// Package driverinfo reads what Huawei's driver installer records on a host.
package driverinfo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/hostfs"
)

// LibraryList is where the installer lists the driver's libraries for the dynamic loader.
const LibraryList = "/etc/ld.so.conf.d/ascend_driver_so.conf"

// Info describes the installed driver.
type Info struct {
	// Recorded is true if the install record mentions a driver, finished or not.
	Recorded bool
	// Complete is true if the record says that the install finished. Only one of
	// Huawei's two installers ever says so, so false alone means nothing.
	Complete bool
	// Misplaced is true if the record names another directory than Dir.
	Misplaced bool
	// Dir is the host directory that holds version.info, or else should.
	Dir string
	// Version is "" where no driver is installed. Compare it with ascend.SameDriverVersion.
	Version string
}

// Read looks for the driver where the install record says, then where LibraryList does, in driverDir,
// and in ascend.DriverDir. Missing files are no error. With an error, Info still holds whatever could be read.
func Read(hostRoot, driverDir string) (Info, error) {
	record, recordErr := readPairs(hostRoot, ascend.InstallRecord)
	prefix, status := record["driver_install_path_param"], record["driver_install_status"]
	recordedDir := ""
	if prefix != "" {
		recordedDir = path.Join("/", prefix, "driver")
	}
	info := Info{
		Recorded: prefix != "" || status != "",
		Complete: strings.EqualFold(status, "complete"),
		Dir:      cmp.Or(recordedDir, driverDir, ascend.DriverDir),
	}
	var versionErr error
	for _, dir := range []string{recordedDir, libraryOwner(hostRoot), driverDir, ascend.DriverDir} {
		if dir == "" {
			continue
		}
		versions, err := readPairs(hostRoot, path.Join(dir, "version.info"))
		if version := cmp.Or(versions["package_version"], versions["version"]); version != "" {
			info.Dir, info.Version, info.Misplaced = dir, version, recordedDir != "" && recordedDir != dir
			return info, recordErr
		}
		versionErr = cmp.Or(versionErr, err)
		if errors.Is(err, fs.ErrPermission) {
			break // The driver may well be there, and a later directory hold only an old one's remains.
		}
	}
	return info, errors.Join(recordErr, versionErr)
}

// libraryOwner returns the driver directory whose libraries LibraryList names, or "".
func libraryOwner(hostRoot string) string {
	list, _ := hostfs.ReadFile(hostRoot, LibraryList)
	for line := range strings.Lines(string(list)) {
		if prefix, _, ok := strings.Cut(strings.TrimSpace(line), "/driver/lib64"); ok && path.IsAbs(prefix) {
			return path.Join(prefix, "driver")
		}
	}
	return ""
}

// readPairs reads key=value lines, with the keys in lower case.
func readPairs(hostRoot, hostPath string) (map[string]string, error) {
	data, err := hostfs.ReadFile(hostRoot, hostPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the driver's %s: %w", hostPath, err)
	}
	pairs := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if key, value, ok := strings.Cut(line, "="); ok {
			pairs[strings.ToLower(strings.TrimSpace(key))] = strings.Trim(value, " \t\r\n\"'")
		}
	}
	return pairs, nil
}
