package component

import (
	"strconv"

	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// ownerContainer is the init container that hands host directories to the program's user.
const ownerContainer = "init-log-setup"

var clusterD = component{
	name: node.ClusterD, base: "clusterd", container: "clusterd",
	section: func(s *policy.Spec) section { return programSection(s.ClusterD, s.ClusterD) },
	program: release.ClusterD, health: controlHealth(11253),
	changes: []change{
		before("7.0.RC1", func(b *build) {
			b.allow("", "configmaps", "get list watch create update delete")
			b.Unmount("customization")
		}),
		before("7.1.RC1", func(b *build) {
			b.allow("", "events", "")
			b.allow("mindxdl.gitee.com", "ascendjobs", "")
			b.Unmount("slow-node")
			owner := b.Container(ownerContainer)
			owner.Args, owner.VolumeMounts = owner.Args[:1], owner.VolumeMounts[:1] // The log directory.
		}),
		before("7.2.RC1", func(b *build) {
			b.allow("", "nodes", "get list watch")
			b.include("clusterd-lease")
		}),
		from("7.0.RC1", func(b *build) { b.need(clusterSystem) }),
		from("7.1.RC1", func(b *build) { b.need(ascendJobCRD) }),
		from("26.0.0", func(b *build) { b.include("clusterd-config") }),
	},
	shape: func(b *build) { b.need(volcanoCRDs) },
	follow: func(b *build) {
		if b.line.Is("useProxy", "true") { // gRPC then listens on the loopback address only.
			b.Main.ReadinessProbe = nil
			b.DropPort("grpc")
		}
	},
}

var trainer = component{
	name: node.Trainer, base: "trainer", container: "manager",
	section: func(s *policy.Spec) section {
		return programSection(s.Trainer, s.Trainer.Program, initImage{ownerContainer, "initImageSpec", s.Trainer.InitImageSpec})
	},
	program: release.Operator, health: controlHealth(11252),
	changes: []change{
		before("7.2.RC1", func(b *build) { b.allow("", "pods", "get list watch create delete") }),
		before("7.3.0", func(b *build) { b.allow("apps", "statefulsets", "") }),
		from("26.0.0", func(b *build) { b.allow("", "pods", "get list watch create update patch delete") }),
	},
	shape: func(b *build) {
		// It watches Volcano's jobs even without gang scheduling, and quits if it cannot.
		b.need(ascendJobCRD, volcanoCRDs)
		b.flag("enableGangScheduling", strconv.FormatBool(b.stack.volcanoSchedules()))
	},
	follow: func(b *build) {
		if b.stack.volcanoSchedules() {
			b.wired("enableGangScheduling", "true", "Volcano schedules the jobs, and needs their pod groups to start them whole")
		} else {
			b.wired("enableGangScheduling", "false", "no Volcano scheduler would admit the pod groups")
		}
	},
}

var resilienceController = component{
	name: node.RSController, base: "resilience-controller", container: "resilience-controller",
	section: func(s *policy.Spec) section { return programSection(s.RSController, s.RSController) },
	program: release.ResilienceController,
	defaultTag: func(v release.Version) string {
		if release.From(release.LastResilienceController).Has(v) {
			return release.LastResilienceController
		}
		return v.String()
	},
	shape: func(b *build) { b.need(volcanoCRDs) },
}
