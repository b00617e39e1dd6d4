package upgrade

import (
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

func withJob(f *fleet) { f.machine("a").place(training) }

func (f *fleet) endPods() {
	f.Do(func() {
		for _, m := range f.machines {
			for _, pod := range m.tenantPods() {
				f.Remove(pod)
			}
		}
	})
}

func TestARunThatWaitsForAJobStopsWhenItsNodeIsAbortedOrUncordoned(t *testing.T) {
	for failure, meddle := range map[string]func(*fleet){
		"by another run, or by hand": func(f *fleet) {
			f.Do(func() { f.machine("a").edit(Restore) })
		},
		"another run":               func(f *fleet) { f.ends(f.begin(Options{Abort: true}), "", "will stop", "a: given back; in service") },
		"someone has uncordoned it": func(f *fleet) { f.Do(func() { f.machine("a").cordon(false) }) },
	} {
		withFleet(t, "a", withJob, func(f *fleet) {
			first := f.says(f.begin(Options{}), "waiting for default/training")
			meddle(f)
			f.endPods()
			f.ends(first, failure)
			time.Sleep(time.Minute)
			f.checkUpgraded()
		})
	}
}

func TestAnApprovalThatArrivesAfterAnAbortIsRefused(t *testing.T) {
	withFleet(t, "a", func(*fleet) {}, func(f *fleet) {
		var late interleave.Request
		f.Do(func() {
			f.Answer = func(r interleave.Request) (any, error) {
				if r.Verb != "patch" || !strings.Contains(string(r.Body), `:"`+newDriver) || late.By != nil {
					return nil, nil
				}
				late = r
				r.By.Kill()
				return nil, errors.New("held up on its way")
			}
		})
		f.ends(f.begin(Options{}), "context canceled")
		f.ends(f.begin(Options{Abort: true}), "")
		f.Do(func() {
			if _, err := f.Deliver(late); !apierrors.IsConflict(err) {
				f.Failf("the late approval got %v, want a conflict", err)
			}
		})
		f.checkUpgraded()
	})
}

func TestEachNodeIsJudgedAgainWhenItsTurnComes(t *testing.T) {
	withFleet(t, "a b c d e f", func(*fleet) {}, func(f *fleet) {
		r := f.says(f.begin(Options{}), "a: cordoned")
		f.Do(func() {
			f.machine("b").installed = newDriver
			f.Remove(f.machine("c").node())
			f.machine("d").downTicks = 1000
			f.machine("e").desired = "26.0.0"
		})
		f.ends(r, "", "b: passed over: it has driver 25.5.0 already", "c: passed over: the node has been deleted",
			"progress: 2 of 6 done, 0 held, 0 waiting, 4 passed over\n",
			"still need the upgrade:\n      d: the node is not Ready\n      e: the policy now names driver 26.0.0, not 25.5.0\n")
		if strings.Count(f.output(r), ": cordoned") != 2 {
			t.Error("a node that was passed over has been cordoned")
		}
		f.checkUpgraded("a", "b", "f")
	})
}

func TestACanaryThatIsDeletedDuringItsInstallStopsTheRun(t *testing.T) {
	withFleet(t, "a b", func(*fleet) {}, func(f *fleet) {
		r := f.says(f.begin(Options{}), "a: approved")
		f.Do(func() { f.Remove(f.machine("a").node()) })
		f.ends(r, "a: the node has been deleted in the middle of its upgrade")
		f.checkUpgraded()
	})
}

func TestASecondRunLeavesALiveOneAloneAndTakesOverFromAKilledOne(t *testing.T) {
	withFleet(t, "a", withJob, func(f *fleet) {
		first := f.says(f.begin(Options{}), "waiting for default/training")
		time.Sleep(reminder)
		f.ends(f.begin(Options{}), "a: another run is working on it (process ")
		if first.Ended() || strings.Count(f.output(first), "progress: 0 of 1 done, 1 held, 0 waiting; held: a\n") != 2 {
			t.Error("the first run has been disturbed, or has not repeated its progress")
		}
		f.Do(first.Kill)
		f.endPods()
		f.ends(f.begin(Options{}), "", "for a sign of life", "a: done; back in service")
		f.checkUpgraded("a")
	})
}

func TestAnInterruptedRunLeavesNoLockAndNoApproval(t *testing.T) {
	withFleet(t, "a", func(*fleet) {}, func(f *fleet) {
		first := f.says(f.begin(Options{}), "a: approved")
		first.Interrupt()
		f.ends(first, "context canceled")
		f.Do(func() {
			m := f.machine("a")
			if h, _ := holdOn(m.node()); h == nil || h.Lock.live() || m.approval() != "" {
				f.Failf("the hold is %+v and the approval %q", h, m.approval())
			}
		})
	})
}

func TestWhatTheFirstReleaseLeftOnANodeIsResumedOrAborted(t *testing.T) {
	const counts = `"maintenance":false,"present":8,"healthy":8,"allocatable":8,"canary":true`
	for name, left := range map[string]struct {
		hold                  string
		cordoned, maintenance bool
		approved, installed   bool
	}{
		"waiting for jobs":           {hold: `{"cordoned":false,` + counts + `}`, cordoned: true},
		"approved":                   {hold: `{"cordoned":false,` + counts + `}`, cordoned: true, maintenance: true, approved: true},
		"verifying":                  {hold: `{"cordoned":false,` + counts + `}`, cordoned: true, approved: true, installed: true},
		"failed":                     {hold: `{"cordoned":false,` + counts + `,"failure":"broken"}`, cordoned: true, maintenance: true},
		"a label without its hold":   {maintenance: true, approved: true, installed: true},
		"a hold made over the label": {hold: `{"cordoned":false,"maintenance":true}`, cordoned: true, maintenance: true},
		"a lock from a wrong clock":  {hold: `{"lock":{"id":"x","by":"y","until":99999999999}}`, cordoned: true},
	} {
		prepare := func(f *fleet) {
			m := f.machine("a")
			m.edit(func(n *corev1.Node) {
				n.Spec.Unschedulable = left.cordoned
				if left.hold != "" {
					metav1.SetMetaDataAnnotation(&n.ObjectMeta, stack.AnnotationUpgrade, left.hold)
				}
				if left.maintenance {
					n.Labels[node.LabelMaintenance] = "driver-upgrade"
				}
			})
			if left.approved {
				m.setApproval(newDriver)
			}
			if left.installed {
				m.installed = newDriver
			}
		}
		t.Run(name, func(t *testing.T) {
			withFleet(t, "a", prepare, func(f *fleet) {
				f.ends(f.begin(Options{}), "", "a: verified", "a: done; back in service")
				f.checkUpgraded("a")
			})
			withFleet(t, "a", prepare, func(f *fleet) {
				f.ends(f.begin(Options{Abort: true}), "", "a: given back; in service")
				f.checkClean()
			})
		})
	}
}

func TestAbortClearsAnUnreadableHoldAStrayApprovalAndANodeWhoseStackIsGone(t *testing.T) {
	withFleet(t, "a b c", func(f *fleet) {
		f.machine("a").cordon(true)
		f.machine("a").edit(func(n *corev1.Node) { n.Annotations[stack.AnnotationUpgrade] = "{" })
		f.machine("b").setApproval("26.0.0")
	}, func(f *fleet) {
		f.ends(f.begin(Options{}), errBlocked.Error(), "count against --max-unavailable:\n      a\n")
		f.ends(f.begin(Options{Nodes: []string{"a"}}), errBlocked.Error(), "cannot be read; --abort removes it")
		f.Do(func() {
			for _, object := range f.Objects() {
				if _, isPod := object.(*corev1.Pod); stack.Generated(object) && !isPod {
					f.Remove(object)
				}
			}
		})
		f.ends(f.begin(Options{Abort: true}), "", "Give back 2 nodes", "a: given back; it stays cordoned", "until you uncordon them:\n      a\n")
		f.checkClean()
		f.ends(f.begin(Options{Abort: true}), stack.ErrNotInstalled.Error())
	})
}

func TestSomeoneElsesMaintenanceLabelStays(t *testing.T) {
	withFleet(t, "a", func(f *fleet) {
		f.machine("a").edit(func(n *corev1.Node) { n.Labels[node.LabelMaintenance] = "true" })
	}, func(f *fleet) {
		f.ends(f.begin(Options{}), "", "cards not counted")
		f.checkUpgraded("a")
		f.Do(func() {
			if labels := f.machine("a").node().Labels; labels[node.LabelMaintenance] != "true" {
				f.Failf("the labels are %v", labels)
			}
		})
	})
}

func TestANodeThatCannotBeUncordonedIsNeverSaidToBeGivenBack(t *testing.T) {
	refuseUncordon := func(r interleave.Request) error {
		if r.Name == "a" && strings.Contains(string(r.Body), `"unschedulable":null`) {
			return apierrors.NewBadRequest("a webhook has refused it")
		}
		return nil
	}
	for name, c := range map[string]struct {
		options Options
		prepare func(*fleet)
	}{
		"after --job-timeout": {Options{JobTimeout: time.Second}, withJob},
		"after its upgrade":   {Options{}, func(*fleet) {}},
		"after another's failure": {Options{MaxUnavailable: intstr.FromInt32(2), Canaries: []string{"a", "b"}}, func(f *fleet) {
			withJob(f)
			f.machine("b").broken = true
		}},
	} {
		t.Run(name, func(t *testing.T) {
			withFleet(t, "a b", c.prepare, func(f *fleet) {
				f.Do(func() { f.Answer = func(r interleave.Request) (any, error) { return nil, refuseUncordon(r) } })
				for _, options := range []Options{c.options, {Abort: true}} {
					r := f.begin(options)
					f.ends(r, "it could not be given back, and may still be cordoned: updating node a: a webhook has refused it")
					if output := f.output(r); strings.Contains(output, "a: given back") || strings.Contains(output, "a: done") {
						t.Error(output)
					}
				}
			})
		})
	}
}
