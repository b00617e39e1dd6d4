package component

import (
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

var volcanoHealth = health{path: "/healthz", delay: 10, period: 10, timeout: 3}

func volcanoSection[T any](s *policy.Spec, whole T, program policy.VolcanoProgram, retiredName string, retired policy.Resources) section {
	return section{
		whole: reflect.ValueOf(whole), Workload: program.Workload, flags: program.Flags,
		initImages: []initImage{{ownerContainer, "initImageSpec", program.InitImageSpec}},
		retired:    retired, retiredName: retiredName,
		off: s.Volcano.Flavor == policy.FlavorExternal,
	}
}

const (
	read       = "get list watch"
	scheduling = "scheduling.volcano.sh"
)

var volcanoScheduler = component{
	name: node.VCScheduler, base: "volcano-scheduler", container: "volcano-scheduler",
	section: func(s *policy.Spec) section {
		return volcanoSection(s, s.VCScheduler, s.VCScheduler.VolcanoProgram, "schedulerResources", s.VCScheduler.SchedulerResources)
	},
	program: release.Scheduler, health: volcanoHealth,
	changes: []change{
		before("7.2.RC1", func(b *build) { b.allow("", "bindings", "") }),
		from("26.0.0", func(b *build) { b.flag("v", "3") }),
		inVolcano(release.Volcano17, func(b *build) {
			b.allow("", "bindings", "")
			b.allow("", "nodes", "list watch")
			b.allow("apps", "deployments", read)
			b.allow("coordination.k8s.io", "leases", "")
		}),
		inVolcano(release.VolcanoFrom112, func(b *build) {
			b.allow("", "bindings", "create")
			b.allow("", "pods/status", "update")
			b.allow("resource.k8s.io", "deviceclasses", read+" create")
			b.allow("resource.k8s.io", "resourceclaims", read+" create update patch")
			b.allow("resource.k8s.io", "resourceclaims/status", "update")
			b.allow("resource.k8s.io", "resourceslices", read+" create")
			b.allow(scheduling, "podgroups", "list watch update patch")
			b.allow(scheduling, "podgroups/status", "list watch update patch")
			b.allow(scheduling, "queues", read+" create update delete")
			b.allow(scheduling, "queues/status", "update patch")
			b.allow("storage.k8s.io", "volumeattachments", "list watch")
			b.allow("topology.volcano.sh", "hypernodes", read)
			b.allow("topology.volcano.sh", "hypernodes/status", read)
			transform.SetEnv(b.Main, transform.Text("DEBUG_SOCKET_DIR", "/tmp/klog-socks"))
			b.Pod.PriorityClassName = "system-cluster-critical"
		}),
	},
	shape: func(b *build) {
		b.need(mindXDL) // The NPU plugin records there why it rescheduled a job.
		shapeVolcano(b)
		configureScheduler(b)
	},
	follow: func(b *build) {
		followVolcano(b)
		checkSchedulerReads(b, "scheduler-conf", "reads no configuration")
		checkSchedulerReads(b, "plugins-dir", "does not load the NPU plugin")
	},
}

var volcanoControllers = component{
	name: node.VCController, base: "volcano-controllers", container: "volcano-controllers",
	section: func(s *policy.Spec) section {
		return volcanoSection(s, s.VCController, s.VCController.VolcanoProgram, "controllerResources", s.VCController.ControllerResources)
	},
	program: release.Controllers, health: volcanoHealth,
	changes: []change{
		inVolcano(release.Volcano17, func(b *build) {
			b.allow("", "secrets", read+" create update delete")
			b.allow("apps", "replicasets", "get")
			b.allow("batch.volcano.sh", "jobs", read+" update delete")
			b.allow("coordination.k8s.io", "leases", "")
			for _, resource := range []string{"jobflows", "jobflows/status", "jobs/finalizers", "jobtemplates", "jobtemplates/finalizers", "jobtemplates/status"} {
				b.allow("flow.volcano.sh", resource, "")
			}
		}),
		inVolcano(release.VolcanoFrom112, func(b *build) {
			const all = read + " create update patch delete"
			b.allow("", "nodes", "list watch")
			b.allow("", "pods", read+" create patch delete")
			b.allow("apps", "statefulsets", read)
			b.allow(scheduling, "podgroups", all)
			b.allow(scheduling, "queues", all)
			b.allow(scheduling, "queues/status", all)
			b.allow("topology.volcano.sh", "hypernodes", all)
			b.allow("topology.volcano.sh", "hypernodes/status", all)
			b.include("volcano-controllers-v1.12")
			b.flag("worker-threads", "3")
			b.flag("worker-threads-for-gc", "5")
			b.flag("enable-metrics", "true")
			transform.SetEnv(b.Main, transform.Text("KUBE_POD_NAMESPACE", b.Object.GetNamespace()), transform.Text("HELM_RELEASE_NAME", "volcano"))
			b.Pod.PriorityClassName = "system-cluster-critical"
		}),
	},
	shape:  shapeVolcano,
	follow: followVolcano,
}

// shapeVolcano applies the user and group. The init container stays root, to hand
// them the log directory.
func shapeVolcano(b *build) {
	b.need(volcanoCRDs)
	pod, wanted := b.Pod.SecurityContext, b.spec.Volcano
	if user := wanted.RunAsUser; user != nil {
		switch *user {
		case *pod.RunAsUser:
		case 0:
			// The program's file has mode 0500 and another owner.
			pod.RunAsNonRoot, b.Main.SecurityContext.Capabilities.Add = new(false), []corev1.Capability{"DAC_OVERRIDE"}
		default:
			b.found.Add(finding.ImageUser, field.NewPath("spec", "volcano", "runAsUser"), "in the vendor's images only user %d and root may run Volcano's programs", *pod.RunAsUser)
		}
		pod.RunAsUser, pod.FSGroup = new(*user), new(*user)
	}
	if group := wanted.RunAsGroup; group != nil {
		pod.RunAsGroup, pod.FSGroup = new(*group), new(*group)
	}
	b.Container(ownerContainer).Command[1] = fmt.Sprintf("%d:%d", *pod.RunAsUser, *pod.RunAsGroup)
}

func followVolcano(b *build) {
	if port, known := b.portOf("listen-address"); known && b.line.Is("enable-metrics", "true") {
		b.Port("metrics", port)
	} else if b.line != nil {
		b.DropPort("metrics")
	}
}
