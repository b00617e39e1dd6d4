package driverinfo_test

import (
	"testing"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func TestTheInstalledDriverIsFound(t *testing.T) {
	const stock = ascend.DriverDir
	for name, c := range map[string]struct {
		host *hosttree.Host
		dir  string
		want driverinfo.Info
	}{
		"none":  {hosttree.New(t), "", driverinfo.Info{Dir: stock}},
		"stock": {hosttree.New(t).Driver("25.5.0"), "", driverinfo.Info{Recorded: true, Complete: true, Dir: stock, Version: "25.5.0"}},
		"the record's path wins, and so does package_version": {
			hosttree.New(t).File(ascend.InstallRecord, "Driver_Install_Path_Param=/opt/a\n").
				File("opt/a/driver/version.info", "package_version=24.1.rc1\nVersion=7.1\n"),
			stock, driverinfo.Info{Recorded: true, Dir: "/opt/a/driver", Version: "24.1.rc1"},
		},
		"a record that names a place where no driver is": {
			hosttree.New(t).Driver("25.5.0").File(ascend.InstallRecord, "Driver_Install_Path_Param=/opt/gone\n"),
			"", driverinfo.Info{Recorded: true, Misplaced: true, Dir: stock, Version: "25.5.0"},
		},
		"a record that names a file": {
			hosttree.New(t).Driver("25.5.0").File(ascend.InstallRecord, "Driver_Install_Path_Param="+ascend.InstallRecord),
			"", driverinfo.Info{Recorded: true, Misplaced: true, Dir: stock, Version: "25.5.0"},
		},
		"no record, and the loader's list wins over an old driver's remains": {
			hosttree.New(t).File(driverinfo.LibraryList, "#/old/driver/lib64\n/opt/a/driver/lib64/common\n").
				File("opt/a/driver/version.info", "Version=25.5.0").File(stock+"/version.info", "Version=23.0.3"),
			stock, driverinfo.Info{Dir: "/opt/a/driver", Version: "25.5.0"},
		},
		"no record, and a file saved on Windows": {
			hosttree.New(t).File("data/d/version.info", "\ufeffVersion = \"23.0.3\"\r\n"),
			"/data/d", driverinfo.Info{Dir: "/data/d", Version: "23.0.3"},
		},
	} {
		if got, err := driverinfo.Read(c.host.Root, c.dir); err != nil || got != c.want {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, c.want)
		}
	}
}

func TestAnUnreadableRecordIsAnErrorAndStillGivesTheVersion(t *testing.T) {
	host := hosttree.New(t).File(ascend.InstallRecord+"/x", "").File(ascend.DriverDir+"/version.info", "Version=25.5.0")
	if got, err := driverinfo.Read(host.Root, ""); err == nil || got.Version != "25.5.0" {
		t.Errorf("got %+v, %v", got, err)
	}
}
