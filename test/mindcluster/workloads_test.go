//go:build vendorsuite

package mindcluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

const (
	nodesPerPool = 2
	jobsSeed     = 1
)

var hostArch = ascend.HostArch(runtime.GOARCH)

// pool is one of testdata/workloads-policy.yaml.
type pool struct {
	name    string
	chip    ascend.Chip
	devices int
	// acceleratorType and schedulePolicy are the two names that the vendor's guide has for its layout.
	acceleratorType, schedulePolicy string
	taints                          []corev1.Taint
	shared                          bool
}

var pools = []pool{
	{name: "first", chip: ascend.Chip910, devices: 8, acceleratorType: "module", schedulePolicy: "chip4-node8"},
	{name: "train", chip: ascend.Chip910B, devices: 8, acceleratorType: "module-910b-8", schedulePolicy: "chip8-node8"},
	{
		name: "wide", chip: ascend.Chip910B, devices: 16, acceleratorType: "module-910b-16", schedulePolicy: "chip8-node16",
		taints: []corev1.Taint{{Key: "example.com/reserved", Value: "true", Effect: corev1.TaintEffectNoSchedule}},
	},
	{name: "super", chip: ascend.ChipA3, devices: 16, acceleratorType: "module-a3-16-super-pod", schedulePolicy: "chip2-node16-sp"},
	{name: "infer", chip: ascend.Chip310P, devices: 4},
	{name: "shared", chip: ascend.Chip310P, devices: 2, shared: true},
}

func poolNamed(name string) pool {
	return pools[slices.IndexFunc(pools, func(p pool) bool { return p.name == name })]
}

// offers is how much of the resource one node has.
func (p pool) offers() int {
	if p.shared {
		return p.devices * shares
	}
	return p.devices
}

// usualCards are counts that the guide allows each pod of a job.
func (p pool) usualCards(pods int) []int {
	switch {
	case p.shared:
		return []int{1}
	case p.chip == ascend.ChipA3 && pods > 1:
		return []int{p.devices}
	}
	return []int{1, 2, 4, p.devices}
}

func (p pool) servers() (servers []vendorrig.Hardware) {
	for number := range nodesPerPool {
		servers = append(servers, vendorrig.Hardware{
			Name: fmt.Sprint(p.name, "-", number+1), Chip: p.chip, Cards: p.devices,
			Labels: map[string]string{"example.com/rack": p.name}, Taints: p.taints,
		})
	}
	return servers
}

func TestWorkloadsOnTheVendorsPrograms(t *testing.T) {
	programs := findPrograms(t)
	policy := filepath.Join(t.ArtifactDir(), "policy.yaml")
	testtool.Must(t, os.WriteFile(policy, []byte(policyFrom(t, "workloads-policy.yaml", programs.Release)), 0o644))
	b := startBench(t, programs, policy)

	t.Run("examples", b.examplesRun)
	t.Run("overlays", b.overlaysRun)
	t.Run("node tests", b.nodeTestsPass)
	t.Run("generated", b.checkPassesWhatRuns)
}

// npuRender returns what the program prints, also when it fails.
func npuRender(t *testing.T, args ...string) ([]byte, error) {
	var findings bytes.Buffer
	command := exec.Command(testtool.Program(t, "npu-render"), args...)
	command.Stderr = &findings
	output, err := command.Output()
	if err != nil {
		err = fmt.Errorf("npu-render %s: %w\n%s", strings.Join(args, " "), err, &findings)
	}
	return output, err
}

// startBench returns once a plain job has run on each pool.
func startBench(t *testing.T, programs vendorrig.Programs, policy string) *bench {
	manifests, err := npuRender(t, "render", policy)
	testtool.Must(t, err)
	servers := []vendorrig.Hardware{{Name: control}}
	for _, p := range pools {
		servers = append(servers, p.servers()...)
	}
	b := newBench(vendorrig.Start(t, programs, servers...), policy)
	b.apply(t, manifests)
	b.apply(t, []byte(forJobs))
	b.awaitNodePrograms(t, len(servers)-1)
	for _, server := range servers[1:] {
		testtool.Eventually(t, func() error { return b.offersCards(t.Context(), server) })
	}
	b.awaitScheduler(t)
	b.playRounds(t)
	return b
}

// awaitNodePrograms has one wait for each program, as a busy machine takes minutes over all of them.
func (b *bench) awaitNodePrograms(t *testing.T, withCards int) {
	testtool.Eventually(t, func() error { return b.passesProbes(t.Context(), catalog.Agent, len(b.Servers)) })
	for _, component := range []catalog.Name{catalog.OCIRuntime, catalog.DevicePlugin} {
		testtool.Eventually(t, func() error { return b.passesProbes(t.Context(), component, withCards) })
	}
}

// awaitScheduler returns once the scheduler knows the cards of every node. It learns of them later than the kubelets do.
func (b *bench) awaitScheduler(t *testing.T) {
	var firsts []trial
	for _, p := range pools {
		first := newJob("first-on-"+p.name, deployment, p, nodesPerPool, p.offers()).trial(t)
		testtool.Must(t, b.create(t.Context(), first.object))
		firsts = append(firsts, first)
	}
	for _, first := range firsts {
		testtool.Eventually(t, func() error {
			pods, err := b.Client.CoreV1().Pods(jobs).List(t.Context(), podsOf(first.object))
			if err != nil {
				return err
			}
			waiting := slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
			if waiting || len(pods.Items) < first.pods {
				return fmt.Errorf("%s does not run", first.story)
			}
			return nil
		})
		testtool.Must(t, b.clear(t.Context(), first.object))
	}
}

// exceptionFor returns what check cannot know that keeps a job from running, or "".
func (b *bench) exceptionFor(j *job) string {
	shares := 0
	j.eachRole(func(r *role) { shares += r.replicas * vendorrig.NPURequest(*r.main()) })
	outnumbersCards := j.pool.shared && shares > nodesPerPool*poolNamed("infer").devices
	if outnumbersCards && j.kind.hasRoles() && version.Before("26.0.0").Has(version.Must(b.Programs.Release)) {
		return "how many whole cards other pools have"
	}
	return j.exception
}

func (b *bench) checkPassesWhatRuns(t *testing.T) {
	var trials []trial
	exceptions := map[string]string{}
	for _, j := range generateJobs(jobsSeed) {
		trials, exceptions[j.Name] = append(trials, j.trial(t)), b.exceptionFor(j)
	}
	b.compareWithCheck(t, trials, exceptions)
}

// saveManifests returns a directory with a file for each workload, which has its name.
func saveManifests(t *testing.T, trials []trial) string {
	dir := t.ArtifactDir()
	for _, one := range trials {
		manifest, err := yaml.Marshal(one.object)
		testtool.Must(t, err)
		testtool.Must(t, os.WriteFile(filepath.Join(dir, one.object.GetName()+".yaml"), manifest, 0o644))
	}
	return dir
}

// compareWithCheck requires an error of check for just the workloads that do not run. exceptions says, by name, what it cannot know.
func (b *bench) compareWithCheck(t *testing.T, trials []trial, exceptions map[string]string) {
	objections := errorsOfCheck(t, b.policy, saveManifests(t, trials))
	t.Logf("of %d jobs, check fails %d", len(trials), len(objections))

	tryEach(t, trials, func(t *testing.T, one trial) {
		result, name := b.try(t, one), one.object.GetName()
		objection, hasObjection := objections[name+".yaml"]
		switch exception := exceptions[name]; {
		case result.fate == runs && hasObjection:
			t.Errorf("it runs, and check says: %s", objection)
		case result.fate == runs && exception != "":
			t.Errorf("it runs, and is listed as one that does not, as check cannot know %s", exception)
		case result.fate != runs && !hasObjection && exception == "":
			t.Errorf("it %s, and check passes it", result.fate)
		}
		if result.fate == waits || result.fate == fails {
			b.whyNamesCause(t, one)
		}
	})
}

// errorsOfCheck returns an error of each file that has one, by the file's name.
func errorsOfCheck(t *testing.T, policy, dir string) map[string]string {
	output, failure := npuRender(t, "check", policy, dir, "--format", "json")
	var report struct {
		Findings []struct{ Severity, File, Message string }
	}
	if err := json.Unmarshal(output, &report); err != nil {
		t.Fatal(errors.Join(failure, err))
	}
	objections := map[string]string{}
	for _, finding := range report.Findings {
		if finding.Severity == "error" {
			objections[filepath.Base(finding.File)] = finding.Message
		}
	}
	return objections
}
