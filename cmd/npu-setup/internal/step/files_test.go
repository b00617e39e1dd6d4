package step

import (
	"os"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const program = "/opt/program"

func (h testHost) place(text string) node.StepState {
	return h.pass(func(r *Run) error { return r.Place(program, []byte(text), 0o550) }).State
}

func (h testHost) unplace() (left string) {
	h.t.Helper()
	outcome := h.pass(func(r *Run) (err error) {
		left, err = r.Unplace(program)
		return err
	})
	testtool.Equal(h.t, "removal", outcome, Ready("done"))
	return left
}

// edit replaces the program as its user would.
func (h testHost) edit(text string) {
	h.t.Helper()
	if err := h.WriteFile(program, []byte(text), 0o751); err != nil {
		h.t.Fatal(err)
	}
}

// blockWrites makes writes to the program fail, for root too, until the result is called.
func (h testHost) blockWrites() (allow func()) {
	const temporary = "/opt/.program.npu-setup~"
	h.tree.File(temporary+"/in-the-way", "")
	return func() { _ = h.RemoveTree(temporary) }
}

func TestAFileOfOursIsUpdatedWithNoCopyAndDeletedOnRemoval(t *testing.T) {
	h := newHost(t)
	h.place("one")
	h.place("two")
	testtool.Equal(t, "the file", h.Text(program), "two")
	testtool.Equal(t, "whether there are copies", h.Exists(BackupDir), false)
	for range 2 {
		testtool.Equal(t, "what is left", h.unplace(), "")
		testtool.Equal(t, "whether the file exists", h.Exists(program), false)
	}
}

func TestAFileThatWasThereBeforeComesBackWithItsMode(t *testing.T) {
	h := newHost(t)
	h.edit("theirs")
	h.place("one")
	h.place("two")
	testtool.Equal(t, "what is left", h.unplace(), "")
	testtool.Equal(t, "what a second removal leaves", h.unplace(), "it was there before npu-setup")
	testtool.Equal(t, "the file", h.Text(program), "theirs")
	testtool.Equal(t, "whether there are copies", h.Exists(BackupDir), false)
	if info, err := os.Stat(h.Local(program)); err != nil || info.Mode() != 0o751 {
		t.Errorf("got %v, %v", info, err)
	}
}

func TestNoVersionOfTheUsersIsLost(t *testing.T) {
	h := newHost(t)
	h.edit("first")
	h.place("ours")
	first := h.entry().Files[0].Backup
	h.edit("second")
	h.place("ours")
	h.edit("third")
	_, second, _ := strings.Cut(h.unplace(), "it has been edited; the file that was there before npu-setup is now ")
	testtool.Equal(t, "the versions", h.Text(first)+" "+h.Text(second)+" "+h.Text(program), "first second third")
}

func TestAFileIsStillOursAfterItsUpdateHasFailed(t *testing.T) {
	h := newHost(t)
	h.place("one")
	allow := h.blockWrites()
	testtool.Equal(t, "the update", h.place("two"), node.StepFailed)
	testtool.Equal(t, "the recorded checksum", h.entry().Files[0].SHA256, Checksum(h.Local(program)))
	allow()
	testtool.Equal(t, "what is left", h.unplace(), "")
	testtool.Equal(t, "whether the file exists", h.Exists(program), false)
}

func TestAFileIsOursWhenThePassDiedRightAfterWritingIt(t *testing.T) {
	h := newHost(t)
	allow := h.blockWrites()
	h.place("one")
	allow()
	h.edit("one") // The record is now as a crash after the write leaves it.
	allow = h.blockWrites()
	h.place("two")
	allow()
	testtool.Equal(t, "what is left", h.unplace(), "")
	testtool.Equal(t, "whether the file exists", h.Exists(program), false)
}

func TestAFileThatCannotBeCopiedIsNotReplaced(t *testing.T) {
	h := newHost(t)
	h.edit("theirs")
	h.tree.File(BackupDir, "not a directory")
	testtool.Equal(t, "the state", h.place("ours"), node.StepFailed)
	testtool.Equal(t, "the file", h.Text(program), "theirs")
}

func TestRemovalDeletesALinkAndNotTheUsersFileBehindIt(t *testing.T) {
	h := newHost(t)
	h.place("ours")
	_ = h.RemoveTree(program)
	h.tree.File("/data/kept", "ours").Symlink(program, "/data/kept")
	h.unplace()
	testtool.Equal(t, "the user's file", h.Text("/data/kept"), "ours")
}

func TestAFileThatAnEarlierReleaseReplacedWithNoCopyStays(t *testing.T) {
	h := newHost(t)
	h.edit("ours")
	h.pass(func(r *Run) error {
		r.Entry.Files = []hostrecord.File{{Path: program, SHA256: Checksum(h.Local(program)), Replaced: true}}
		return nil
	})
	testtool.Equal(t, "what is left", h.unplace(), "it was there before npu-setup")
	testtool.Equal(t, "the file", h.Text(program), "ours")
}
