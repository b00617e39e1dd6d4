package ascend

import "strings"

// The variables with which a policy of the operator, and our driver pod, say which
// driver to install and which directory of the host holds its packages.
const (
	DriverVersionVariable = "DRIVER_VERSION"
	DriverSourceVariable  = "HOST_DRIVER_SOURCE_PATH"
)

// SameDriverVersion ignores case, as Huawei writes both 24.1.rc1 and 24.1.RC1.
func SameDriverVersion(a, b string) bool { return strings.EqualFold(a, b) }

// PackagePrefix starts the names of a chip's driver and firmware packages. It is ""
// for a chip whose packages are not known.
func PackagePrefix(chip Chip) string { return chip.facts().packagePrefix }

// IsPackageOf reports whether a file's name starts as those of a chip's packages do.
func IsPackageOf(chip Chip, name string) bool {
	prefix := strings.ToLower(PackagePrefix(chip))
	return prefix != "" && strings.HasPrefix(strings.ToLower(name), prefix)
}

// DriverPackage names a driver's installer. machine is what uname -m prints.
func DriverPackage(chip Chip, version, machine string) string {
	return PackagePrefix(chip) + "-driver_" + version + "_linux-" + strings.ReplaceAll(machine, "_", "-") + ".run"
}

// FirmwarePackage is a pattern, because firmware has version numbers of its own.
func FirmwarePackage(chip Chip) string { return PackagePrefix(chip) + "-firmware_*.run" }
