package upgrade

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// withSharing runs a test on machines that are in the pool with sharing, cut in halves, and have the new driver.
func withSharing(t *testing.T, names string, prepare, test func(*fleet)) {
	withFleet(t, names, func(f *fleet) {
		f.syncSharingPool(halves, "")
		for _, m := range f.machines {
			m.installed = newDriver
			m.joinSharingPool()
		}
		prepare(f)
	}, test)
}

func TestALayoutChangesOnlyOnceTheNodesJobHasEnded(t *testing.T) {
	var job *corev1.Pod
	withSharing(t, "a", func(f *fleet) {
		job = f.machine("a").place(training)
		f.syncSharingPool(quarters, "")
	}, func(f *fleet) {
		r := f.says(f.begin(Options{}), "a (pool sliced): layout "+halves+" -> "+quarters+"; canary; busy", "waiting for default/training")
		time.Sleep(time.Hour)
		f.Do(func() {
			if a := f.machine("a"); a.cuts > 0 || !a.offersCards() {
				f.Failf("a was disturbed under its job")
			}
			f.Remove(job)
		})
		f.ends(r, "", "approved the layout "+quarters, "verified: driver 25.5.0, 4 x vir05_1c_16g on every chip, 8 healthy cards")
		f.checkClean()
		f.checkLayouts()
		f.ends(f.begin(Options{}), "", "None of the 1 chosen node needs")
	})
}

func TestADriverAndALayoutAreChangedInOneHold(t *testing.T) {
	withSharing(t, "a", func(f *fleet) {
		f.machine("a").installed, f.machine("a").firmware = oldDriver, true
		f.syncSharingPool(quarters, "")
	}, func(f *fleet) {
		r := f.begin(Options{Reboot: true})
		f.ends(r, "", "25.3.RC1 -> 25.5.0, layout "+halves+" -> "+quarters)
		if times := strings.Count(f.output(r), "labelled for maintenance"); times != 1 {
			t.Errorf("the node went into maintenance %d times", times)
		}
		f.checkUpgraded("a")
		f.checkLayouts()
	})
}

func TestANodeMovesOutOfAPoolWithSharingAndBack(t *testing.T) {
	withSharing(t, "a", func(f *fleet) { f.machine("a").relabel() }, func(f *fleet) {
		f.ends(f.begin(Options{}), "", "layout "+halves+" -> none, moves to pool default", "approved the layout none")
		f.checkLayouts()
		f.Do(f.machine("a").relabel)
		time.Sleep(2 * tick)
		f.ends(f.begin(Options{}), "", "layout none -> "+halves+", moves to pool sliced", "approved the layout "+halves)
		f.checkClean()
		f.checkLayouts()
	})
}

func TestAFailedLayoutStopsTheRunAndIsTriedAgain(t *testing.T) {
	withSharing(t, "a b", func(f *fleet) {
		f.machine("a").brokenChip = true
		f.syncSharingPool(quarters, "")
	}, func(f *fleet) {
		const failure = "a: the change of its layout failed: chip 3: npu-smi failed"
		f.ends(f.begin(Options{}), failure)
		time.Sleep(5 * tick)
		f.ends(f.begin(Options{}), failure, "waiting for the sharing pod to try again")
		f.ends(f.begin(Options{Abort: true}), "")
		time.Sleep(5 * tick)
		f.Do(func() {
			if a, b := f.machine("a"), f.machine("b"); a.cuts != 2 || b.cuts != 0 || !a.offersCards() {
				f.Failf("a was cut %d times and b %d times; a offers its other cards: %t", a.cuts, b.cuts, a.offersCards())
			}
			f.machine("a").brokenChip = false
		})
		f.ends(f.begin(Options{}), "", "a (pool sliced): layout "+quarters+", which has failed", "b (pool sliced): layout "+halves)
		f.checkClean()
		f.checkLayouts()
	})
}

func TestAnOutdatedPluginIsReplacedUnlessItsChangeWasReverted(t *testing.T) {
	withSharing(t, "a b", func(f *fleet) { f.syncSharingPool(halves, "new-image") }, func(f *fleet) {
		f.ends(f.begin(Options{Nodes: []string{"a"}}), "", "a (pool sliced): a new device plugin pod")
		f.Do(func() { f.syncSharingPool(halves, "") })
		f.ends(f.begin(Options{}), "", "Upgrade 1 node", "a: done")
		f.checkLayouts()
		f.Do(func() {
			if cuts := f.machine("a").cuts; cuts > 0 {
				f.Failf("a was cut %d times", cuts)
			}
		})
	})
}

func TestALayoutThatChangesDuringTheWaitGivesTheNodeBack(t *testing.T) {
	withSharing(t, "a", func(f *fleet) {
		f.machine("a").installed = oldDriver
		f.machine("a").place(training)
	}, func(f *fleet) {
		r := f.says(f.begin(Options{}), "waiting for default/training")
		f.Do(func() { f.syncSharingPool(quarters, "") })
		f.ends(r, "the policy now names the layout "+quarters+", not "+halves, "given back untouched")
		f.checkClean()
	})
}

func TestANodesOwnReportChoosesNeitherItsLayoutNorItsPool(t *testing.T) {
	for want, claim := range map[string]node.SharingReport{
		"has not yet read the synced configuration":                  {Applied: halves, Desired: quarters},
		"would move it to pool default, and its labels chose pool s": {Applied: whole, Desired: halves, NextPool: node.DefaultPool},
	} {
		withSharing(t, "a", func(f *fleet) { f.machine("a").claim = &claim }, func(f *fleet) {
			f.ends(f.begin(Options{}), errBlocked.Error(), want)
			f.checkClean()
		})
	}
}

func TestTheSoftLabelGoesWithTheLayoutOnlyIfTheAgentWroteIt(t *testing.T) {
	withFleet(t, "ours theirs", func(f *fleet) {
		f.syncSharingPool("soft", "")
		for _, m := range f.machines {
			m.joinSharingPool()
			m.edit(func(n *corev1.Node) { n.Labels[sharing.SoftLabel] = sharing.SoftLabelValue })
		}
		f.machine("ours").edit(func(n *corev1.Node) {
			n.Annotations[node.AnnotationOwned] = encode(node.Owned{Labels: map[string]string{sharing.SoftLabel: sharing.SoftLabelValue}})
		})
		f.syncSharingPool(whole, "")
	}, func(f *fleet) {
		f.ends(f.begin(Options{}), "")
		f.Do(func() {
			for _, m := range f.machines {
				if labelled := metav1.HasLabel(m.node().ObjectMeta, sharing.SoftLabel); labelled != (m.name == "theirs") {
					f.Failf("%s has the label: %t", m.name, labelled)
				}
			}
		})
	})
}
