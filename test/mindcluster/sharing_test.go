//go:build vendorsuite

package mindcluster

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

// The vendor forbids static beside dynamic slices, and dynamic ones on two chips, so the cluster goes through three policies.
var stages = []string{"static slices", "dynamic 310P", "dynamic 910B"}

// sharingPool is a pool of one server, which has the pool's name.
type sharingPool struct {
	vendorrig.Hardware
	// modes has one for each stage. The last holds for the rest.
	modes []mode
}

func (p sharingPool) modeIn(stage int) mode { return p.modes[min(stage, len(p.modes)-1)] }

func sharingPools(release string) []sharingPool {
	all := []sharingPool{
		{vendorrig.Hardware{Name: "train", Chip: ascend.Chip910B, Cards: 8}, slices.Repeat([]mode{neverShared}, len(stages))},
		{vendorrig.Hardware{Name: "small", Chip: ascend.Chip310P, Cards: 4}, []mode{static310P, dynamic310P, again310P}},
		{vendorrig.Hardware{Name: "large", Chip: ascend.Chip910B, Cards: 8}, []mode{static910B, again910B, dynamic910B}},
		{vendorrig.Hardware{Name: "notebooks", Chip: ascend.Chip310P, Cards: 2}, []mode{plainShares}},
	}
	if version.From("26.0.0").Has(version.Must(release)) {
		all = append(all, sharingPool{vendorrig.Hardware{Name: "soft", Chip: ascend.Chip910B, Cards: 2}, []mode{softShares}})
	}
	return all
}

// sharingBench is a bench at one of the stages.
type sharingBench struct {
	*bench
	pools []sharingPool
	stage int
}

func TestSharingOnTheVendorsPrograms(t *testing.T) {
	programs := findPrograms(t)
	b := startSharingBench(t, programs)
	b.awaitOffers(t)
	b.playRounds(t)

	training := b.exampleOn(t, "train", "training", departure{flags: "--kind ascendjob --cards 2"})
	b.mustRun(t, training)
	containers := b.containersOf(training)

	for stage, name := range stages {
		t.Run(name, func(t *testing.T) {
			if b.stage = stage; stage > 0 {
				b.changeLayouts(t)
			}
			t.Run("every node is ready", b.everyCardCounts)
			b.forgetLeftOvers()
			t.Run("examples", b.sharedExamplesRun)
			t.Run("departures", b.checkKnowsDepartures)
			t.Run("a faulty chip", b.faultyChipCounts)
		})
	}
	t.Run("a soft share without a job's name gets no quota", b.quotaNeedsName)
	if now := b.containersOf(training); len(now) != 1 || now[0].ID != containers[0].ID {
		t.Error("the job on whole cards has not run throughout")
	}
	t.Run("a job for cores that names no chip", b.chipLabelIsNeeded)
	_, forbidden, err := b.Requests()
	testtool.Must(t, err)
	for _, request := range forbidden {
		t.Error("forbidden:", request)
	}
}

func startSharingBench(t *testing.T, programs vendorrig.Programs) *sharingBench {
	b := &sharingBench{pools: sharingPools(programs.Release)}
	servers := []vendorrig.Hardware{{Name: control}}
	for _, p := range b.pools {
		servers = append(servers, p.Hardware)
	}
	b.bench = newBench(vendorrig.Start(t, programs, servers...), filepath.Join(t.ArtifactDir(), "policy.yaml"))
	if soft := b.Servers["soft"]; soft != nil {
		soft.InstallSoftLibrary()
	}
	b.sync(t)
	b.apply(t, []byte(forJobs))
	b.awaitNodePrograms(t, len(b.pools))
	return b
}

func (b *sharingBench) sync(t *testing.T) {
	type inPolicy struct {
		vendorrig.Hardware
		Sharing string
	}
	policy := struct {
		Release string
		Pools   []inPolicy
	}{Release: b.Programs.Release}
	for _, p := range b.pools {
		policy.Pools = append(policy.Pools, inPolicy{p.Hardware, p.modeIn(b.stage).sharing})
	}
	testtool.Must(t, os.WriteFile(b.policy, []byte(policyFrom(t, "sharing-policy.yaml", policy)), 0o644))
	manifests, err := npuRender(t, "render", b.policy)
	testtool.Must(t, err)
	b.apply(t, manifests)
}

// changeLayouts syncs the stage's policy, which must leave the device plugins alone, and then approves it.
func (b *sharingBench) changeLayouts(t *testing.T) {
	plugins := func() (ids []string) {
		for _, c := range b.programs()[catalog.DevicePlugin] {
			ids = append(ids, c.ID)
		}
		return slices.Sorted(slices.Values(ids))
	}
	before := plugins()
	b.sync(t)
	b.kubectlNPU(t, "wait", "--policy", b.policy)
	if now := plugins(); !slices.Equal(now, before) {
		t.Errorf("the sync has replaced a device plugin: %v were running, and now %v", before, now)
	}
	b.kubectlNPU(t, "upgrade", "--max-unavailable", "2", "--apply")
	b.awaitOffers(t)
}

func (b *sharingBench) kubectlNPU(t *testing.T, args ...string) {
	ctx, cancel := context.WithTimeout(t.Context(), 3*testtool.Patience)
	defer cancel()
	output, err := exec.CommandContext(ctx, testtool.Program(t, "kubectl-npu"), append(args, "--kubeconfig", b.Kubeconfig)...).CombinedOutput()
	t.Logf("kubectl npu %s:\n%s", strings.Join(args, " "), output)
	testtool.Must(t, err)
}

func (b *sharingBench) forgetLeftOvers() {
	for _, server := range b.Servers {
		server.ForgetLeftOvers()
	}
}

// awaitOffers returns once each node offers what its mode should, and the scheduler can have learnt of that.
func (b *sharingBench) awaitOffers(t *testing.T) {
	for _, p := range b.pools {
		testtool.Eventually(t, func() error { return b.offers(t.Context(), p.Name, p.modeIn(b.stage).offers) })
		b.awaitLevels(t, p.Name, nil)
	}
}

func (b *sharingBench) offers(ctx context.Context, server string, want amounts) error {
	n, err := b.Client.CoreV1().Nodes().Get(ctx, server, metav1.GetOptions{})
	if err != nil {
		return err
	}
	got := amounts{}
	for name, amount := range n.Status.Allocatable {
		if ascend.IsNPUResource(string(name)) && !amount.IsZero() {
			got[string(name)] = int(amount.Value())
		}
	}
	if !maps.Equal(got, want) || len(n.Spec.Taints) > 0 {
		return fmt.Errorf("%s offers %v with the taints %v, want %v and none", server, got, n.Spec.Taints, want)
	}
	return nil
}

// counts waits until NPUReady, the agent's report and status name as usable all cards but the faulty ones.
func (b *sharingBench) counts(t *testing.T, p sharingPool, reason node.Reason, faulty ...int) {
	usable := except(p.Hardware, faulty)
	testtool.Eventually(t, func() error { return b.agentAgrees(t.Context(), p.Hardware, usable, reason) })
	testtool.Eventually(t, func() error { return b.statusAgrees(t, p.Hardware, usable) })
}

// everyCardCounts runs while the Nodes still have the capacity of the stage before.
func (b *sharingBench) everyCardCounts(t *testing.T) {
	for _, p := range b.pools {
		b.counts(t, p, node.ReasonReady)
	}
	b.kubectlNPU(t, "status")
}

// changed lists the pools whose mode the stage brings, and those that never share.
func (b *sharingBench) changed() []sharingPool {
	return slices.DeleteFunc(slices.Clone(b.pools), func(p sharingPool) bool { return b.stage >= len(p.modes) })
}

func (b *sharingBench) nameFor(p sharingPool, what string, index int) string {
	return fmt.Sprintf("%s-%s-%d-%d", p.Name, what, b.stage, index)
}

// exampleOn returns what "npu-render example" prints for a pool, with some edits. Any proof must succeed in its containers.
func (b *sharingBench) exampleOn(t *testing.T, pool, name string, d departure, proof ...string) trial {
	manifest, err := npuRender(t, append([]string{"example", b.policy, "--pool", pool}, strings.Fields(d.flags)...)...)
	testtool.Must(t, err)
	text := string(manifest)
	for pair := range slices.Chunk(d.edits, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("%s: there is no %q in\n%s", d.story, pair[0], text)
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	one := trial{story: strings.Join([]string{pool, d.flags, d.story}, " "), object: parse(t, []byte(text)), pods: 1, pool: pool}
	if _, replicas, found := strings.Cut(text, "replicas: "); found {
		one.pods = int(replicas[0] - '0')
	}
	one.object.SetName(name)
	one.onlySchedulerKnows = d.exception != ""
	observe(t, one.object, func(_, container fields) {
		if proof != nil {
			setProof(t, container, proof...)
		}
	})
	return one
}

func (b *sharingBench) containersOf(one trial) []*vendorrig.Container {
	return slices.DeleteFunc(b.Containers(), func(c *vendorrig.Container) bool { return c.Pod.Labels[labelJob] != one.object.GetName() })
}

func (b *sharingBench) sharedExamplesRun(t *testing.T) {
	var trials []trial
	for _, p := range b.changed() {
		m := p.modeIn(b.stage)
		for index, flags := range m.examples {
			trials = append(trials, b.exampleOn(t, p.Name, b.nameFor(p, "example", index), departure{flags: flags}, m.proof...))
		}
	}
	dir := saveManifests(t, trials)
	if _, err := npuRender(t, "check", "--strict", b.policy, dir); err != nil {
		t.Error(err)
	}
	tryEach(t, trials, b.mustRun)
}

func (b *sharingBench) checkKnowsDepartures(t *testing.T) {
	var trials []trial
	exceptions := map[string]string{}
	for _, p := range b.changed() {
		for index, d := range p.modeIn(b.stage).departures {
			name := b.nameFor(p, "departure", index)
			trials, exceptions[name] = append(trials, b.exampleOn(t, p.Name, name, d)), d.exception
		}
	}
	b.compareWithCheck(t, trials, exceptions)
}

// faultyChipCounts gives a fault to the chip that a running pod has a part of.
func (b *sharingBench) faultyChipCounts(t *testing.T) {
	var pools sync.WaitGroup
	for _, p := range b.changed() {
		if p.modeIn(b.stage).withFault != nil {
			pools.Go(func() { t.Run(p.Name, func(t *testing.T) { b.faultAndRecover(t, p) }) })
		}
	}
	pools.Wait()
}

func (b *sharingBench) faultAndRecover(t *testing.T, p sharingPool) {
	m, server := p.modeIn(b.stage), b.Servers[p.Name]
	chipOfTenant := func(index int) int {
		result := b.try(t, b.exampleOn(t, p.Name, b.nameFor(p, "tenant", index), departure{flags: m.examples[0]}))
		if result.fate != runs {
			t.Fatalf("it %s", result)
		}
		return result.parts[0].Chip
	}
	faulty := chipOfTenant(0)
	server.SetCards(cards{faulty: {Fault: separate}})
	defer server.SetCards(nil)
	testtool.Eventually(t, func() error { return b.offers(t.Context(), p.Name, m.withFault) })
	b.counts(t, p, node.ReasonDevicesUnhealthy, faulty)
	b.awaitPublished(t, p, "SeparateNPU")
	// Each mode fills one chip before it takes the next.
	if chipOfTenant(1) == faulty {
		t.Errorf("a second pod was given a part of the faulty chip %d", faulty)
	}

	server.SetCards(nil)
	testtool.Eventually(t, func() error { return b.offers(t.Context(), p.Name, m.offers) })
	b.counts(t, p, node.ReasonReady)
}

// awaitPublished returns once the scheduler's next round will know of a fault of some level on the pool's server.
func (b *sharingBench) awaitPublished(t *testing.T, p sharingPool, level string) {
	testtool.Eventually(t, func() error {
		lists, err := b.clusterDsLists(t.Context(), p.Name)
		if err == nil && !strings.Contains(lists.DeviceList[p.Chip.Resource()+"-Fault"], level) {
			err = fmt.Errorf("ClusterD lists no %s for %s", level, p.Name)
		}
		return err
	})
	// The scheduler stamps its copy of a node's lists with the second, and renews it only in a later one.
	time.Sleep(time.Second)
}

// chipLabelIsNeeded comes last, because such a job ends the scheduler of 7.3.0, as check says.
func (b *sharingBench) chipLabelIsNeeded(t *testing.T) {
	one := b.exampleOn(t, "large", "chipless", withoutChip)
	objection := errorsOfCheck(t, b.policy, saveManifests(t, []trial{one}))["chipless.yaml"]
	if !strings.Contains(objection, "crashes") {
		b.compareWithCheck(t, []trial{one}, nil)
		return
	}
	scheduler := b.programs()[catalog.VCScheduler][0]
	testtool.Must(t, b.create(t.Context(), one.object))
	testtool.Eventually(t, func() error {
		if !strings.Contains(scheduler.Output(), "Observed a panic") {
			return fmt.Errorf("the scheduler goes on, and check says: %s", objection)
		}
		return nil
	})
	testtool.Must(t, b.clear(t.Context(), one.object))
}

// quotaNeedsName shows that check's warning is true.
func (b *sharingBench) quotaNeedsName(t *testing.T) {
	if b.Servers["soft"] == nil {
		t.Skip("the release has no soft shares")
	}
	lacksQuota := []string{"test", "!", "-e", hasQuota[len(hasQuota)-1]}
	b.mustRun(t, b.exampleOn(t, "soft", "nameless", edit("without the label", "", "deploy-name", "other"), lacksQuota...))
}
