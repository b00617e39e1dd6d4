package driver

import (
	"cmp"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/host/driverinfo"
)

// installation is what the host has of a driver, by Huawei's record and by ours.
type installation struct {
	driverinfo.Info
	// unreadable says which of Huawei's files could not be read. A driver may work all the same.
	unreadable error
	// unfinished is true if an installer of ours has begun, and nothing says that it has succeeded.
	unfinished bool
	// needsFirstInstall is true if the host has no driver, or only what a first install of ours has left.
	needsFirstInstall bool
}

// inspect looks at the host, and brings the step's entry up to date with it.
func inspect(r *step.Run, dir string) installation {
	var found installation
	found.Info, found.unreadable = driverinfo.Read(r.Root, dir)
	r.Entry.Installed = found.Version
	if found.Complete {
		r.Entry.Unfinished = false
	}
	// The installer deletes version.info before it changes anything else.
	oldDriverUntouched := r.Entry.UpgradeFrom == found.version()
	if found.Complete || oldDriverUntouched {
		r.Entry.UpgradeFrom = ""
	}
	found.unfinished = r.Entry.Unfinished || r.Entry.UpgradeFrom != ""
	// A driver that something else has loaded leaves no install record.
	present := found.Recorded || found.Version != "" || r.Exists(ascend.ManagerDevice)
	found.needsFirstInstall = !present || r.Entry.Unfinished
	return found
}

// version is never empty, and follows the word driver in a message.
func (i installation) version() string { return cmp.Or(i.Version, "of unknown version") }

// upgradable reports whether --upgrade would find a whole driver: it goes by the record alone.
// Otherwise --full installs over what is there.
func (i installation) upgradable() bool {
	recordLeadsToIt := i.Recorded && !i.Misplaced && i.Version != ""
	return recordLeadsToIt && !i.unfinished
}
