package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

const (
	oldDriver, newDriver = "25.3.RC1", "25.5.0"
	stackNamespace       = "kube-system"
	cardResource         = corev1.ResourceName("huawei.com/Ascend910")
	// interval is that of the runs, and tick that of the machines.
	interval, tick = 4 * time.Second, 3 * time.Second
)

// fleet is a cluster in memory, with a model of each machine: its kubelet, DaemonSets, npu-setup and
// agent. The tests of package cli and the node suite run the real programs.
type fleet struct {
	*interleave.Cluster
	t        *testing.T
	machines []*machine
	runs     []*run
	// budgetSpent refuses every eviction.
	budgetSpent bool
	// policyLayout is that of sharingPool.
	policyLayout string
	evictions    []string
	serial       int
}

func newFleet(t *testing.T, c *interleave.Cluster, names ...string) *fleet {
	f := &fleet{Cluster: c, t: t}
	config := &corev1.ConfigMap{ObjectMeta: ours(node.Agent, node.ConfigMapName)}
	config.Data = map[string]string{node.ConfigKey: encode(node.Config{
		Kind: node.ConfigKind, Pools: []node.Pool{{Name: node.DefaultPool, DriverVersion: newDriver}},
	})}
	c.Put(config)
	for _, component := range []node.Component{node.Driver, node.DevicePlugin} {
		daemonSet := &appsv1.DaemonSet{ObjectMeta: ours(component, string(component))}
		daemonSet.Spec.Template.Spec.Containers = make([]corev1.Container, 1)
		c.Put(daemonSet)
	}
	for _, name := range names {
		m := &machine{fleet: f, name: name, installed: oldDriver, desired: newDriver, state: node.StepUpgradePending, boot: "boot-0"}
		f.machines = append(f.machines, m)
		c.Put(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{node.LabelPool: node.DefaultPool}}})
	}
	c.Answer = f.answerEviction
	f.tick()
	c.Every(tick, f.tick)
	return f
}

// withFleet runs a test that needs no chance. prepare is called with the cluster locked, and the machines then report.
func withFleet(t *testing.T, names string, prepare, test func(*fleet)) {
	interleave.Run(t, 0, func(t *testing.T, c *interleave.Cluster) {
		f := newFleet(t, c, strings.Fields(names)...)
		c.Do(func() { prepare(f) })
		time.Sleep(5 * tick)
		test(f)
	})
}

func (f *fleet) tick() {
	for _, m := range f.machines {
		m.tick()
	}
}

func encode[T any](value T) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func ours(component node.Component, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: stackNamespace, Name: name,
		Labels: map[string]string{node.LabelComponent: string(component)}, Annotations: map[string]string{node.AnnotationGenerated: "true"},
	}
}

func (f *fleet) machine(name string) *machine {
	return f.machines[slices.IndexFunc(f.machines, func(m *machine) bool { return m.name == name })]
}

func (f *fleet) answerEviction(r interleave.Request) (any, error) {
	if r.Subresource != "eviction" {
		return nil, nil
	}
	var eviction policyv1.Eviction
	if err := r.Decode(&eviction); err != nil {
		return nil, err
	}
	switch pod := interleave.Get[*corev1.Pod](f.Cluster, r.Namespace, r.Name); {
	case pod == nil || pod.UID != *eviction.DeleteOptions.Preconditions.UID:
		return nil, apierrors.NewNotFound(corev1.Resource("pods"), r.Name)
	case f.budgetSpent:
		return nil, apierrors.NewTooManyRequests("Cannot evict pod as it would violate the pod's disruption budget.", 0)
	}
	f.Notef("%s evicts %s", r.By.Name, r.Name)
	f.evictions = append(f.evictions, r.Name)
	interleave.Edit(f.Cluster, r.Namespace, r.Name, func(pod *corev1.Pod) { pod.DeletionTimestamp = new(metav1.Now()) })
	return metav1.Status{Status: metav1.StatusSuccess}, nil
}

// run is one command line.
type run struct {
	*interleave.Process
	options Options
}

var errBlocked = errors.New("blocked")

// start is kubectl npu upgrade --apply.
func (f *fleet) start(options Options) *run {
	options.Selector, options.Timeout = labels.Everything(), 5*time.Minute
	if options.MaxUnavailable.IntValue() == 0 {
		options.MaxUnavailable = intstr.FromInt32(1)
	}
	name := fmt.Sprint("upgrade-", len(f.runs))
	if options.Abort {
		name = fmt.Sprint("abort-", len(f.runs))
	}
	r := &run{options: options}
	r.Process = f.Start(name, func(ctx context.Context, config *rest.Config, out *interleave.Process) error {
		client, err := kube.New(config, interval)
		if err != nil {
			return err
		}
		p, err := Plan(ctx, client, options)
		if err != nil {
			return err
		}
		fmt.Fprint(out, p.Text(true))
		if len(p.Blockers) > 0 {
			return errBlocked
		}
		err = p.Run(ctx, out)
		fmt.Fprint(out, p.AfterwardsText(true))
		return err
	})
	f.runs = append(f.runs, r)
	return r
}

// begin is start, from outside the cluster's lock.
func (f *fleet) begin(options Options) (r *run) {
	f.Do(func() { r = f.start(options) })
	return r
}

func (f *fleet) output(r *run) (text string) {
	f.Do(func() { text = r.Output() })
	return text
}

// says waits until a run has printed each of the texts.
func (f *fleet) says(r *run, texts ...string) *run {
	f.t.Helper()
	for _, text := range texts {
		for deadline := time.Now().Add(time.Hour); !strings.Contains(f.output(r), text); time.Sleep(100 * time.Millisecond) {
			endedWithout := r.Ended() && !strings.Contains(f.output(r), text)
			if endedWithout || time.Now().After(deadline) {
				f.t.Fatalf("%s has not said %q", r.Name, text)
			}
		}
	}
	return r
}

// ends waits for a run, which must fail with that text, or succeed if there is none.
func (f *fleet) ends(r *run, failure string, texts ...string) {
	f.t.Helper()
	err := r.Wait(time.Hour)
	if (err == nil) != (failure == "") || !strings.Contains(fmt.Sprint(err), failure) {
		f.t.Fatalf("%s ended with %v, want %q", r.Name, err, failure)
	}
	f.says(r, texts...)
}

// checkClean fails if an upgrade has left anything on a node, or its cordon is not as people have set it.
func (f *fleet) checkClean() {
	f.t.Helper()
	f.Do(func() {
		for _, m := range f.machines {
			n := m.node()
			if n == nil {
				continue
			}
			if isMarked(stack.NewNode(n)) || n.Spec.Unschedulable != m.cordonedByHand {
				f.Failf("%s is not as it was: cordoned: %t, %v, %s", m.name, n.Spec.Unschedulable, n.Labels, n.Annotations[stack.AnnotationUpgrade])
			}
			for _, pod := range m.pods() {
				has := func(key string) bool { return metav1.HasAnnotation(pod.ObjectMeta, key) }
				if has(node.AnnotationApprovedDriver) || has(node.AnnotationApprovedLayout) {
					f.Failf("%s still has the annotation of an approval", pod.Name)
				}
			}
		}
	})
}

// checkUpgraded is checkClean, and fails unless exactly those nodes have the new driver.
func (f *fleet) checkUpgraded(want ...string) {
	f.t.Helper()
	f.checkClean()
	f.Do(func() {
		var got []string
		for _, m := range f.machines {
			if m.installed == newDriver && m.node() != nil {
				got = append(got, m.name)
			}
		}
		if !slices.Equal(got, want) {
			f.Failf("upgraded: %s, want %s", words.Some(got), words.Some(want))
		}
	})
}

// machine is one node's host.
type machine struct {
	*fleet
	name   string
	plugin node.Plugin
	// firmware makes an install ask for a reboot, and broken makes it fail. tooOld is an image from before --reboot.
	firmware, broken, tooOld bool
	cordonedByHand           bool
	// failsTest makes the pod of a test fail. proven is true if one has passed since the last install.
	failsTest, proven bool

	installed, desired string
	state              node.StepState
	// seen is the approval in the pod's volume, which follows the annotation late.
	seen             node.Approval
	lateTicks        int
	boot, rebootFrom string
	heartbeat        metav1.Time
	// installTicks, shutdownTicks and downTicks count down.
	installTicks, shutdownTicks, downTicks int
	installs, reboots                      int

	cutter
}

func (m *machine) node() *corev1.Node { return interleave.Get[*corev1.Node](m.Cluster, "", m.name) }

func (m *machine) edit(edit func(*corev1.Node)) { interleave.Edit(m.Cluster, "", m.name, edit) }

func (m *machine) cordon(cordoned bool) {
	m.cordonedByHand = cordoned
	m.edit(func(n *corev1.Node) { n.Spec.Unschedulable = cordoned })
}

func (m *machine) pods() []*corev1.Pod {
	return slices.DeleteFunc(interleave.List[*corev1.Pod](m.Cluster), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != m.name })
}

func (m *machine) tenantPods() []*corev1.Pod {
	return slices.DeleteFunc(m.pods(), func(pod *corev1.Pod) bool { return pod.Namespace == stackNamespace })
}

func (m *machine) busy() bool {
	return slices.ContainsFunc(m.tenantPods(), func(pod *corev1.Pod) bool {
		return len(pod.Spec.Containers[0].Resources.Limits)+len(pod.Spec.ResourceClaims) > 0
	})
}

func (m *machine) ownPod(component node.Component) *corev1.Pod {
	return stack.PodOf(stack.Territory{}.OwnPods(m.pods()), component)
}

func (m *machine) approval() string {
	if pod := m.ownPod(node.Driver); pod != nil {
		return pod.Annotations[node.AnnotationApprovedDriver]
	}
	return ""
}

func (m *machine) setApproval(value string) {
	interleave.Edit(m.Cluster, stackNamespace, m.ownPod(node.Driver).Name, func(pod *corev1.Pod) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, node.AnnotationApprovedDriver, value)
	})
}

// The kinds of a tenant's pod, which start its name.
const (
	training, serving, bystander = "training", "serving", "bystander"
)

// place binds a tenant's pod to the machine.
func (m *machine) place(kind string) *corev1.Pod {
	m.serial++
	name := fmt.Sprint(kind, "-", m.serial)
	owner := "apps/v1 ReplicaSet " + name
	if kind == training {
		owner = "batch/v1 Job " + name
	}
	pod := tenantPod(name, owner, kind != bystander)
	pod.Spec.NodeName = m.name
	m.Put(pod)
	return pod
}

// tenantPod takes its controller as "apps/v1 ReplicaSet name", or "" for none.
func tenantPod(name, owner string, holdsCards bool) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
	if words := strings.Fields(owner); len(words) > 0 {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: words[0], Kind: words[1], Name: words[2], Controller: new(true)}}
	}
	pod.Spec.Containers = make([]corev1.Container, 1)
	if holdsCards {
		pod.Spec.Containers[0].Resources.Limits = corev1.ResourceList{cardResource: resource.MustParse("1")}
	}
	return pod
}

func (m *machine) tick() {
	switch n := m.node(); {
	case n == nil:
		for _, pod := range m.pods() {
			m.Remove(pod)
		}
	case m.downTicks > 0:
		m.downTicks--
		m.edit(func(n *corev1.Node) { n.Status.Conditions[0].Status = corev1.ConditionUnknown })
	default:
		m.runPods(n)
		m.runTests(n)
		// The agent's report is one tick behind the host.
		m.report()
		m.runSetup()
		m.runSharing()
		m.changePool()
	}
}

func (m *machine) runPods(n *corev1.Node) {
	inMaintenance := metav1.HasLabel(n.ObjectMeta, node.LabelMaintenance)
	for _, pod := range m.pods() {
		sentAway := inMaintenance && stack.ComponentOf(pod) == m.plugin.Component()
		ofOtherPool := pod.Labels[node.LabelPool] != "" && pod.Labels[node.LabelPool] != m.pool()
		if (sentAway || ofOtherPool || pod.DeletionTimestamp != nil) && m.Chance(0.7) {
			m.Remove(pod)
		}
	}
	m.keep(node.Driver)
	if m.pool() == sharingPool {
		m.keep(catalog.Sharing)
	}
	if !inMaintenance && m.pool() != "" {
		m.keep(m.plugin.Component())
	}
	if m.lateTicks--; m.lateTicks < 0 {
		m.seen, m.lateTicks = node.ParseApproval(m.approval()), m.Rand.IntN(3)
		m.seenLayout = m.approvedLayout()
	}
}

func (m *machine) keep(component node.Component) {
	if m.ownPod(component) != nil {
		return
	}
	m.serial++
	pod := &corev1.Pod{ObjectMeta: ours(component, fmt.Sprint(component, "-", m.name, "-", m.serial)), Spec: corev1.PodSpec{NodeName: m.name}}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: string(component), Controller: new(true)}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	if component != node.Driver && m.pool() == sharingPool {
		m.fitToSharingPool(pod)
	}
	m.Put(pod)
}

// runSetup follows npu-setup's driver step.
func (m *machine) runSetup() {
	approved := m.seen.Version == m.desired
	idle := !m.busy() && m.ownPod(m.plugin.Component()) == nil
	switch {
	case m.shutdownTicks > 0:
		if m.shutdownTicks--; m.shutdownTicks == 0 {
			m.reboot()
		}
	case m.installTicks > 0:
		if m.installTicks--; m.installTicks == 0 {
			m.endInstall()
		}
	case m.installed != m.desired && !approved:
		m.state = node.StepUpgradePending
	case m.state == node.StepFailed:
	case m.installed != m.desired && !idle:
		m.state = node.StepWaiting
	case m.installed != m.desired:
		m.Notef("%s begins its install", m.name)
		m.state, m.installTicks = node.StepInProgress, 1+m.Rand.IntN(20)
		m.installs, m.proven = m.installs+1, false
	case m.rebootFrom != m.boot:
		m.state, m.rebootFrom = node.StepReady, ""
	case approved && idle && m.seen.RebootFrom == m.boot && !m.tooOld:
		m.shutdownTicks = 2
		m.reboots++
	}
}

func (m *machine) endInstall() {
	switch {
	case m.broken:
		m.state = node.StepFailed
	case m.firmware:
		m.installed, m.state, m.rebootFrom = m.desired, node.StepRebootRequired, m.boot
	default:
		m.installed, m.state = m.desired, node.StepReady
	}
}

func (m *machine) reboot() {
	m.Notef("%s reboots", m.name)
	m.serial++
	m.boot, m.downTicks, m.shutdownTicks = fmt.Sprint("boot-", m.serial), 4, 0
}

// report writes what the kubelet and the agent would.
func (m *machine) report() {
	cards, npuReady := 0, corev1.ConditionFalse
	if m.offersCards() {
		cards, npuReady = 8, corev1.ConditionTrue
	}
	report := node.Report{
		Chip: node.Chip910B, Expected: 8, Present: cards, Healthy: cards, DriverInstalled: m.installed, DriverDesired: m.desired,
		Driver: &node.Step{State: m.state, Version: m.desired}, Plugin: m.plugin, Version: node.ReportVersion, Sharing: m.sharingReport(),
	}
	if !m.tooOld {
		report.CanReboot, report.RebootFrom = true, m.rebootFrom
	}
	text, heartbeat := encode(report), metav1.NewTime(time.Now().Truncate(node.Heartbeat))
	if n := (stack.Node{Node: m.node()}); n.Up() && n.Annotations[node.AnnotationReport] == text && m.heartbeat == heartbeat {
		return
	}
	m.heartbeat = heartbeat
	m.edit(func(n *corev1.Node) {
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, node.AnnotationReport, text)
		n.Status.NodeInfo.BootID = m.boot
		n.Status.Allocatable = map[node.Plugin]corev1.ResourceList{
			node.PluginDefault: m.resources(cards),
			node.PluginVNPU:    {"huawei.com/vnpu-number": *resource.NewQuantity(int64(20*cards), resource.DecimalSI)},
		}[m.plugin]
		n.Status.Capacity = n.Status.Allocatable
		n.Status.Conditions = []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionTrue},
			{Type: node.ConditionReady, Status: npuReady, LastHeartbeatTime: heartbeat},
		}
	})
}
