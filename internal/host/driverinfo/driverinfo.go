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

// Info describes the installed driver.
type Info struct {
	// Recorded is true if the install record mentions a driver, finished or not.
	Recorded bool
	// Complete is true if the record says that the install finished.
	Complete bool
	// Dir is the host directory that holds version.info.
	Dir string
	// Version is "" where no driver is installed. Compare it with ascend.SameDriverVersion.
	Version string
}

// Read looks for the driver where the install record says, else in driverDir,
// else in ascend.DriverDir. Missing files are no error. With an error, Info still
// holds whatever could be read.
func Read(hostRoot, driverDir string) (Info, error) {
	record, recordErr := readPairs(hostRoot, ascend.InstallRecord)
	prefix, status := record["driver_install_path_param"], record["driver_install_status"]
	info := Info{
		Recorded: prefix != "" || status != "",
		Complete: strings.EqualFold(status, "complete"),
		Dir:      cmp.Or(driverDir, ascend.DriverDir),
	}
	if prefix != "" {
		info.Dir = path.Join(prefix, "driver")
	}
	versions, versionErr := readPairs(hostRoot, path.Join(info.Dir, "version.info"))
	info.Version = cmp.Or(versions["package_version"], versions["version"])
	return info, errors.Join(recordErr, versionErr)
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
