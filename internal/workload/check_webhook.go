package workload

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
)

// This file has what Volcano's webhook refuses in a new job. It leaves out the state of the queue, which only
// a cluster knows, and Kubernetes' own rules for pods.

var (
	fromVolcano112 = version.From("1.12.0")
	fromVolcano115 = version.From("1.15.0")
)

// vocabulary is the names that a version of the webhook takes.
type vocabulary struct{ events, actions, plugins []string }

func vocabularyOf(volcano version.Version) vocabulary {
	known := vocabulary{
		events:  []string{anyEvent, "PodFailed", "PodEvicted", "Unknown", "TaskCompleted", "TaskFailed", "JobUpdated"},
		actions: []string{"AbortJob", "RestartJob", "RestartTask", "TerminateJob", "CompleteJob", "ResumeJob"},
		plugins: []string{"env", "ssh", "svc", "mpi", "pytorch", "tensorflow"},
	}
	if fromVolcano112.Has(volcano) {
		known.events, known.actions = append(known.events, "PodPending"), append(known.actions, "RestartPod")
	}
	if fromVolcano115.Has(volcano) {
		known.actions, known.plugins = append(known.actions, "RestartPartition"), append(known.plugins, "hcclrank", "ray")
	}
	return known
}

const anyEvent = "*"

// webhookChecker checks one job against one version of the webhook.
type webhookChecker struct {
	*checker
	volcano version.Version
	known   vocabulary
	names   []string
}

// refuses words a problem as what the webhook refuses.
func refuses(at *field.Path, format string, args ...any) draft {
	return problem(Refused, at, "Volcano's webhook refuses %s", fmt.Sprintf(format, args...))
}

func (c *checker) checkWebhook() {
	if c.stack.WebhookChecks == nil || !c.isToBeAdmitted() {
		return
	}
	volcano := *c.stack.WebhookChecks
	w := webhookChecker{c, volcano, vocabularyOf(volcano), c.taskNames(c.stack)}
	w.checkJob()
	for i := range c.Volcano.Tasks {
		w.checkTask(i)
	}
	w.checkPolicies(c.Volcano.Policies, spec.Child("policies"))
	w.checkPlugins()
	w.checkVolumes()
	w.checkDependencies()
}

func (c webhookChecker) checkNotNegative(number int32, at *field.Path) {
	if number < 0 {
		c.report(refuses(at, "a negative number").fix("Write 0 or more, or leave it out."))
	}
}

func (c webhookChecker) checkJob() {
	c.checkNotNegative(ptr.Deref(c.Volcano.MinAvailable, 0), spec.Child("minAvailable"))
	c.checkNotNegative(c.Volcano.MaxRetry, spec.Child("maxRetry"))
	c.checkNotNegative(c.Volcano.TTL, spec.Child("ttlSecondsAfterFinished"))
	if c.QueueName(c.stack) == "root" && fromVolcano112.Has(c.volcano) {
		c.report(refuses(spec.Child("queue"), "a job for the queue root").fix("Name a queue without children, such as %s.", ascend.DefaultQueue))
	}
}

func (c webhookChecker) checkTask(index int) {
	const (
		longestPodName = 63
		// generatedSuffix is as long as what the API server adds to generateName.
		generatedSuffix = "xxxxx"
	)
	task, name, at := c.Volcano.Tasks[index], c.names[index], c.Roles[index].At
	c.checkNotNegative(task.Replicas, at.Child("replicas"))
	if least := ptr.Deref(task.MinAvailable, 0); least < 0 || least > max(task.Replicas, 0) {
		c.report(refuses(at.Child("minAvailable"), "a minimum of %d in a task of %d pods", least, task.Replicas).
			fix("Write a number from 0 to the task's replicas, or leave it out."))
	}
	if len(validation.IsDNS1123Label(name)) > 0 {
		c.report(refuses(at.Child("name"), "the task name %q", name).fix("Use up to 63 small letters, digits and inner dashes."))
	}
	job := cmp.Or(c.Name, c.GenerateName+generatedSuffix)
	// The webhook takes the task's index for the pod's.
	if pod := fmt.Sprintf("%s-%s-%d", job, name, index); len(pod) > longestPodName {
		c.report(refuses(at.Child("name"), "the pod name %q, of %d characters", pod, len(pod)).
			fix("Shorten the job's name or the task's, so that it has at most %d.", longestPodName))
	}
	c.checkPolicies(task.Policies, at.Child("policies"))

	bindsCores := task.TopologyPolicy != "" && task.TopologyPolicy != "none"
	containers := slices.Concat(task.Template.Spec.Containers, task.Template.Spec.InitContainers)
	if i := slices.IndexFunc(containers, lacksWholeCores); bindsCores && i >= 0 {
		c.report(refuses(at.Child("topologyPolicy"), "a topologyPolicy while the container %q asks for no whole cores", containers[i].Name).
			fix("Request a whole number of CPUs in every container, or remove topologyPolicy."))
	}
}

// lacksWholeCores reads the limits only of a container that has no request at all, as the webhook does.
func lacksWholeCores(container corev1.Container) bool {
	asked := container.Resources.Requests
	if len(asked) == 0 {
		asked = container.Resources.Limits
	}
	millicores := asked.Cpu().MilliValue()
	return millicores == 0 || millicores%1000 != 0
}

func (c webhookChecker) checkPolicies(policies []LifecyclePolicy, listAt *field.Path) {
	var events []string
	var exitCodes []int32
	for i, policy := range policies {
		at, own := listAt.Index(i), slices.Clone(policy.Events)
		if policy.Event != "" {
			own = append(own, policy.Event)
		}
		own = distinct(own)
		switch hasEvent, hasCode := len(own) > 0, policy.ExitCode != nil; {
		case hasEvent == hasCode:
			c.report(refuses(at, "a policy unless it has either events or an exitCode").fix("Give it exactly one of the two."))
		case hasEvent:
			c.checkEventPolicy(policy.Action, own, events, at)
			events = append(events, own...)
		case *policy.ExitCode == 0:
			c.report(refuses(at.Child("exitCode"), "the exit code 0").fix("For a task that succeeds, use the event TaskCompleted."))
		case slices.Contains(exitCodes, *policy.ExitCode):
			c.report(refuses(at.Child("exitCode"), "a second policy for the exit code %d", *policy.ExitCode).fix("Keep one."))
		default:
			exitCodes = append(exitCodes, *policy.ExitCode)
		}
	}
	if slices.Contains(events, anyEvent) && slices.ContainsFunc(events, func(event string) bool { return event != anyEvent }) {
		c.report(refuses(listAt, "another event beside %s", anyEvent).fix("Name each event, or keep only %s.", anyEvent))
	}
}

func (c webhookChecker) checkEventPolicy(action string, events, earlier []string, at *field.Path) {
	for _, event := range events {
		if !slices.Contains(c.known.events, event) {
			c.report(refuses(at, "the event %q", event).fix("Use %s.", oneOf(c.known.events)))
		} else if slices.Contains(earlier, event) {
			c.report(refuses(at, "a second policy for the event %s", event).fix("Keep one."))
		}
	}
	switch {
	case action == "Ignore":
		c.report(refuses(at.Child("action"), "the action Ignore, which only MindCluster's controllers know").
			fix("Leave /jobs/validate out of enabled-admission in the policy's volcano.admission.flags, or use another action."))
	case !slices.Contains(c.known.actions, action):
		c.report(refuses(at.Child("action"), "the action %q", action).fix("Use %s.", oneOf(c.known.actions)))
	}
}

func (c webhookChecker) checkPlugins() {
	at := spec.Child("plugins")
	for _, name := range slices.Sorted(maps.Keys(c.Volcano.Plugins)) {
		if !slices.Contains(c.known.plugins, name) {
			c.report(refuses(at.Key(name), "the plugin %q", name).fix("Use %s.", oneOf(c.known.plugins)))
		}
	}
	arguments, usesMPI := c.Volcano.Plugins["mpi"]
	if !usesMPI {
		return
	}
	flags := flag.NewFlagSet("mpi", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	master, worker := flags.String("master", "master", ""), flags.String("worker", "worker", "")
	flags.Int("port", 0, "")
	_ = flags.Parse(arguments) // The plugin, too, goes on with what it has read.
	needed := []string{*master}
	if !fromVolcano115.Has(c.volcano) {
		needed = append(needed, *worker)
	}
	for _, task := range needed {
		if !slices.Contains(c.names, task) {
			c.report(refuses(at.Key("mpi"), "the plugin mpi without the task %q", task).
				fix("Add that task, or name yours to the plugin with --master and --worker."))
		}
	}
}

func (c webhookChecker) checkVolumes() {
	var paths []string
	for i, volume := range c.Volcano.Volumes {
		at := spec.Child("volumes").Index(i)
		switch named, described := volume.ClaimName != "", volume.Claim != nil; {
		case volume.MountPath == "" || slices.Contains(paths, volume.MountPath):
			c.report(refuses(at.Child("mountPath"), "a volume without a mountPath of its own").fix("Give each volume another path."))
		case named == described:
			c.report(refuses(at, "a volume unless it has either volumeClaimName or volumeClaim").fix("Give it exactly one of the two."))
		case named && len(validation.IsDNS1123Subdomain(volume.ClaimName)) > 0:
			c.report(refuses(at.Child("volumeClaimName"), "the claim name %q", volume.ClaimName).fix("Name a PersistentVolumeClaim."))
		}
		paths = append(paths, volume.MountPath)
	}
}

// checkDependencies starts the tasks in rounds. One that never starts waits for a task that the job lacks, or in a circle.
func (c webhookChecker) checkDependencies() {
	started := map[string]bool{}
	waits := func(task VolcanoTask) bool {
		return slices.ContainsFunc(task.DependsOn.Names, func(name string) bool { return !started[name] })
	}
	for before := -1; len(started) > before; {
		before = len(started)
		for i, task := range c.Volcano.Tasks {
			if !waits(task) {
				started[c.names[i]] = true
			}
		}
	}
	if i := slices.IndexFunc(c.Volcano.Tasks, waits); i >= 0 {
		c.report(refuses(c.Roles[i].At.Child("dependsOn"), "a task that waits for one which never starts").
			fix("Name only the job's own tasks, and let none wait for itself, directly or through others."))
	}
}
