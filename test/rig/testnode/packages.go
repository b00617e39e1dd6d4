package testnode

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

// File is a file's name, relative to some directory, and its content.
type File struct {
	Name string
	Data []byte
}

// SHA256 is the file's checksum, in hex.
func (f File) SHA256() string { return fmt.Sprintf("%x", sha256.Sum256(f.Data)) }

// Package describes a stand-in for one release of Huawei's driver.
type Package struct {
	Version string
	// Firmware is the version of the firmware that comes with it, if any.
	// Installing firmware always needs a reboot.
	Firmware string
	// Chip and Arch are spelt as in Huawei's file names. They default to 910b and this machine's.
	Chip, Arch string
	// Reboot makes the driver ask for one, with exit code 2 as the firmware does. Fails makes it exit 1.
	Reboot, Fails bool
	// FailsLate makes the driver exit 1 after it has written its files.
	FailsLate bool
	// NoStatus is the one of Huawei's two installers that writes no Driver_Install_Status line.
	NoStatus bool
	// Daemon makes the driver leave a process in the background.
	Daemon bool
	// DamagedFirmware makes the firmware's archive fail its own checksum, which also gives exit code 2.
	DamagedFirmware bool
}

// Machine is this machine's architecture, as uname spells it.
func Machine() string {
	if runtime.GOARCH == "arm64" {
		return "aarch64"
	}
	return "x86_64"
}

func (p Package) name(part, version, suffix string) string {
	return fmt.Sprintf("Ascend-hdk-%s-npu%s_%s%s", cmp.Or(p.Chip, "910b"), part, version, suffix)
}

func (p Package) platform() string {
	return "_linux-" + cmp.Or(p.Arch, strings.ReplaceAll(Machine(), "_", "-"))
}

// Installers returns the .run files: the driver, then any firmware.
func (p Package) Installers() []File {
	script := func(installer wire.Installer) []byte {
		encoded, err := json.Marshal(installer)
		inMemory(err)
		return append([]byte("#!"+wire.Program+" installer\n"), encoded...)
	}
	driver := wire.Installer{
		Version: p.Version, Reboot: p.Reboot, Fails: p.Fails, FailsLate: p.FailsLate, NoStatus: p.NoStatus, Daemon: p.Daemon,
	}
	files := []File{{p.name("-driver", p.Version, p.platform()+".run"), script(driver)}}
	if p.Firmware != "" {
		firmware := wire.Installer{Version: p.Firmware, Firmware: true, Damaged: p.DamagedFirmware}
		files = append(files, File{p.name("-firmware", p.Firmware, ".run"), script(firmware)})
	}
	return files
}

// Zip returns the installers as one archive.
func (p Package) Zip() File {
	return Zip(p.name("", p.Version, p.platform()+".zip"), p.Installers()...)
}

// Zip packs files into a zip archive.
func Zip(name string, files ...File) File {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for _, file := range files {
		member, err := archive.Create(file.Name)
		inMemory(err)
		_, err = member.Write(file.Data)
		inMemory(err)
	}
	inMemory(archive.Close())
	return File{name, buffer.Bytes()}
}

// InstallDriver gives the node a working driver of that version, and its account.
func (n *Node) InstallDriver(version string) {
	n.t.Helper()
	for path, text := range wire.DriverFiles("/usr/local/Ascend", version) {
		n.Program(path, []byte(text))
	}
	n.AddAccount()
}

// AddAccount gives the node the user and group that Huawei's guide asks for.
func (n *Node) AddAccount() {
	n.t.Helper()
	n.File("/etc/passwd", "HwHiAiUser:x:1000:1000::/home/HwHiAiUser:/bin/bash\n").File("/etc/group", "HwHiAiUser:x:1000:\n")
}

// RuntimeFiles stands in for the files of Ascend Docker Runtime. Only the runtime itself can be run.
func RuntimeFiles(version string) []File {
	files := []File{{"base.list", []byte("/usr/local/Ascend/driver/lib64\n/usr/local/dcmi\n")}, {"assets/logo.png", nil}}
	files = append(files, File{"ascend-docker-runtime", []byte(RuntimeProgram(version))})
	for _, name := range []string{"hook", "cli", "destroy", "plugin-install-helper"} {
		files = append(files, File{"ascend-docker-" + name, []byte(name + " " + version + "\n")})
	}
	return files
}

// RuntimeArchive returns RuntimeFiles as a Makeself archive for this machine.
func RuntimeArchive(version string) File {
	var packed bytes.Buffer
	archive := tar.NewWriter(&packed)
	for _, file := range RuntimeFiles(version) {
		inMemory(archive.WriteHeader(&tar.Header{Name: "./" + file.Name, Mode: 0o777, Uid: 1000, Size: int64(len(file.Data))}))
		_, err := archive.Write(file.Data)
		inMemory(err)
	}
	inMemory(archive.Close())
	return File{"Ascend-docker-runtime_" + version + "_linux-" + Machine() + ".run", Makeself(packed.Bytes())}
}

// Makeself compresses a tar archive, and puts a Makeself header before it.
func Makeself(tarball []byte) []byte {
	var payload bytes.Buffer
	compressor := gzip.NewWriter(&payload)
	_, err := compressor.Write(tarball)
	inMemory(err)
	inMemory(compressor.Close())
	header := "#!/bin/sh\n# This script was generated using Makeself 2.4.2\nSHA=\"%x\"\nfilesizes=\"%d\"\nskip=\"6\"\nexit 1\n"
	return append(fmt.Appendf(nil, header, sha256.Sum256(payload.Bytes()), payload.Len()), payload.Bytes()...)
}

// inMemory takes the error of an operation that has no way to fail.
func inMemory(err error) {
	if err != nil {
		panic(err)
	}
}

// RuntimeProgram is the content of the stand-in for a release of ascend-docker-runtime.
func RuntimeProgram(version string) string {
	return "#!" + wire.Program + " ascend-runtime\n" + version + "\n"
}
