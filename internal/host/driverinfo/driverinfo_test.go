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
