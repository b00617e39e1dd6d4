package driver

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/payload"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/pci"
)

type part string

const (
	driver   part = "driver"
	firmware part = "firmware"
)

// IsPayload reports whether a file of an image may be a driver package or a catalogue.
func IsPayload(local string) bool {
	name := filepath.Base(local)
	mayHoldDriver := isPackage(name) && strings.Contains(strings.ToLower(name), "hdk") && host.FitsArch(name)
	return mayHoldDriver || IsCatalogue(local)
}

func isPackage(local string) bool {
	return payload.IsZip(local) || strings.EqualFold(filepath.Ext(local), ".run")
}

// candidate is a .run file: on its own, or as a member of a zip archive.
type candidate struct{ local, member string }

func (c candidate) name() string { return path.Base(path.Join(c.local, c.member)) }

// place is the archive or directory that holds it. It is the same for a driver and the firmware that goes with it.
func (c candidate) place() string {
	if c.member != "" {
		return c.local
	}
	return filepath.Dir(c.local)
}

// query is a search for the installers of one version for one chip.
type query struct {
	chip    node.Chip
	version string
	// unreadable names the archives that could not be searched.
	unreadable []string
}

func (q *query) driverName() string {
	return ascend.DriverPackage(q.chip, q.version, host.Machine())
}

// among returns the driver and any firmware in some local files, or nothing.
func (q *query) among(files []string) ([]candidate, error) {
	var all []candidate
	for _, local := range files {
		if !payload.IsZip(local) {
			all = append(all, candidate{local: local})
			continue
		}
		archive, err := zip.OpenReader(local)
		if err != nil {
			q.unreadable = append(q.unreadable, fmt.Sprintf("; %s cannot be read: %v", filepath.Base(local), err))
			continue
		}
		for _, member := range archive.File {
			all = append(all, candidate{local, member.Name})
		}
		_ = archive.Close()
	}
	named := func(pattern string) *regexp.Regexp {
		return regexp.MustCompile(`(?i)^` + ascend.PackagePrefix(q.chip) + pattern + `\.run$`)
	}
	isDriver := named(`-driver_` + regexp.QuoteMeta(q.version) + `_linux-[\w-]+`)
	isAnyDriver, isFirmware := named(`-driver_.*`), named(`-firmware_[\w.-]+`)
	i := slices.IndexFunc(all, func(c candidate) bool { return isDriver.MatchString(c.name()) && host.Arch(c.name()) == runtime.GOARCH })
	if i < 0 {
		return nil, nil
	}
	found := []candidate{all[i]}
	otherVersions := false
	for _, c := range all {
		switch {
		case c.place() != all[i].place():
		case isFirmware.MatchString(c.name()):
			found = append(found, c)
		case isAnyDriver.MatchString(c.name()) && !isDriver.MatchString(c.name()):
			otherVersions = true
		}
	}
	// Firmware has version numbers of its own, so only its place ties it to a driver.
	firmwareFiles := len(found) - 1
	mayBeAnothers := firmwareFiles == 1 && otherVersions
	if firmwareFiles > 1 || mayBeAnothers {
		return nil, step.Waitf(
			"it is not clear which firmware goes with %s; give each release a directory or zip archive of its own", all[i].name())
	}
	return found, nil
}

// origin is where the desired version's installers are, or what has to be fetched before that is known.
type origin struct {
	// installers are the driver's, and then any firmware's.
	installers []candidate
	downloaded bool
	toDownload []download
}

// stage copies the installers to the host, and returns them in the order in which they run.
func (from origin) stage(r *step.Run, upgrade bool) ([]Installer, error) {
	var installers []Installer
	for i, c := range from.installers {
		installer := Installer{Part: []part{driver, firmware}[i], Path: path.Join(StagingDir(r.Host), c.name())}
		err := r.Change("stage "+c.name(), func() error { return c.copyTo(r.Local(installer.Path)) })
		_, diskFault := errors.AsType[syscall.Errno](err)
		if err != nil && !diskFault {
			if from.downloaded {
				dropDownloads(r)
			}
			err = fmt.Errorf("%w; replace %s with a whole copy", err, filepath.Base(c.local))
		}
		if err != nil {
			return nil, err
		}
		installers = append(installers, installer)
	}
	if upgrade {
		slices.Reverse(installers)
	}
	return installers, nil
}

// newQuery returns the query for the host's chip.
func (s Settings) newQuery(h host.Host) (*query, error) {
	npus, err := pci.Scan(h.Root)
	switch {
	case err != nil:
		return nil, err
	case len(npus) == 0:
		return nil, step.Waitf("there is no NPU on the PCI bus; fit or pass through the cards, or take the node out of the pool")
	case ascend.PackagePrefix(npus.Chip()) == "":
		return nil, step.Refusef("no single driver package is known for chips %v; install driver %s by hand", npus.Chips(), s.Version)
	}
	return &query{chip: npus.Chip(), version: s.Version}, nil
}

// find looks in the host's directory, in the image, at the policy's URLs, and last
// at those of the image's catalogue.
func (s Settings) find(r *step.Run) (origin, error) {
	q, err := s.newQuery(r.Host)
	if err != nil {
		return origin{}, err
	}
	listed := slices.DeleteFunc(slices.Clone(s.Packages), func(p Package) bool { return p.Chip != q.chip || p.Arch != runtime.GOARCH })
	dirs := []string{s.Payload}
	if s.HostPackages != "" {
		dirs = []string{r.Local(s.HostPackages), s.Payload}
	}
	for _, dir := range dirs {
		found, err := q.among(payload.Find(dir, isPackage))
		if err != nil {
			return origin{}, err
		}
		for _, c := range found {
			if err := trust(c.local, dir, listed); err != nil {
				return origin{}, err
			}
		}
		if found != nil {
			return origin{installers: found}, nil
		}
	}
	hostDir := fmt.Sprintf("the host's %q", s.HostPackages)
	if s.HostPackages == "" {
		hostDir = "a host directory, as " + ascend.DriverSourceVariable + " is not set,"
	}
	searched := fmt.Sprintf("found no %s, bare or in a zip archive, in %s or in the image%s",
		q.driverName(), hostDir, strings.Join(q.unreadable, ""))
	if s.Source == SourceLocal {
		return origin{}, step.Waitf("%s; put it there: driver.source is local, so nothing is downloaded", searched)
	}
	if len(listed) == 0 && s.Source == SourceAuto {
		listed = q.catalogued(s.Payload)
	}
	if len(listed) == 0 {
		return origin{}, step.Waitf("%s; put it there, or name it in driver.packages", searched)
	}
	return q.amongDownloads(r, listed)
}

// trust checks a file that root is about to run: against any checksum that the policy
// has for that name, and that only root can have put it there. The usual directory
// is under /tmp, where anyone can.
func trust(local, top string, listed []Package) error {
	name := filepath.Base(local)
	if i := slices.IndexFunc(listed, func(p Package) bool { return p.SHA256 != "" && p.Name() == name }); i >= 0 {
		if err := listed[i].verify(local); err != nil {
			return fmt.Errorf("%w; replace the file, or correct its sha256 in driver.packages", err)
		}
	}
	for at := local; ; at = filepath.Dir(at) {
		info, err := os.Stat(at)
		if err != nil {
			return err
		}
		if err := host.RootOnly(info); err != nil {
			return step.Waitf("%s is not run as root while %s %v; use chown root and chmod go-w", name, filepath.Base(at), err)
		}
		if at == filepath.Clean(top) {
			return nil
		}
	}
}

func (c candidate) copyTo(local string) error {
	var content io.ReadCloser
	var err error
	if c.member == "" {
		content, err = os.Open(c.local)
	} else {
		archive, openErr := zip.OpenReader(c.local)
		if openErr != nil {
			return openErr
		}
		defer func() { _ = archive.Close() }()
		i := slices.IndexFunc(archive.File, func(f *zip.File) bool { return f.Name == c.member })
		if i < 0 {
			return fmt.Errorf("%s has changed", filepath.Base(c.local))
		}
		content, err = archive.File[i].Open()
	}
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	return host.WriteAtomically(local, limited(content), 0o700, nil)
}
