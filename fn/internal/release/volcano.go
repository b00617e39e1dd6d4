package release

import (
	"slices"
	"strings"
)

// Volcano is a version of Volcano that MindCluster builds.
type Volcano struct {
	Version Version
	// ShippedBy spans the releases of MindCluster that have images of it.
	ShippedBy Span
	// CRDs is the base of its CRDs.
	CRDs string
	// NewestKubernetes is the minor version at which Volcano's own table ends.
	NewestKubernetes int
}

// volcanoes is oldest first.
var volcanoes = []Volcano{
	{must("1.7.0"), Before("26.2.0"), "crds/volcano-v1.7", 28},
	{must("1.9.0"), Span{}, "crds/volcano-v1.9", 29},
	{must("1.12.0"), From("26.1.0"), "crds/volcano-v1.12", 32},
	{must("1.15.0"), From("26.2.0"), "crds/volcano-v1.15", 35},
}

// FindVolcano returns the known Volcano of a version's line.
func FindVolcano(v Version) (Volcano, bool) {
	i := slices.IndexFunc(volcanoes, func(known Volcano) bool { return known.Version.Line() == v.Line() })
	if i < 0 {
		return Volcano{}, false
	}
	return volcanoes[i], true
}

// ParseVolcano reads a known Volcano as a policy names it: 1.12, or in full v1.12.0.
func ParseVolcano(text string) (Volcano, bool) {
	for _, known := range volcanoes {
		if text := strings.TrimPrefix(text, "v"); text == known.Version.Line() || "v"+text == known.Version.String() {
			return known, true
		}
	}
	return Volcano{}, false
}

// VolcanoLines lists the known Volcanoes, such as "1.12", oldest first.
func VolcanoLines() (lines []string) {
	for _, known := range volcanoes {
		lines = append(lines, known.Version.Line())
	}
	return lines
}

// VolcanoLinesOf lists those that a release of MindCluster ships.
func VolcanoLinesOf(mindCluster Version) (lines []string) {
	for _, known := range volcanoes {
		if known.ShippedBy.Has(mindCluster) {
			lines = append(lines, known.Version.Line())
		}
	}
	return lines
}

// Spans of Volcano's versions.
var (
	Volcano17      = Before("1.9.0")
	VolcanoFrom19  = From("1.9.0")
	VolcanoFrom112 = From("1.12.0")
	VolcanoFrom115 = From("1.15.0")
)

// SchedulerActions lists the actions of a version's scheduler.
func SchedulerActions(v Version) []string {
	actions := []string{"enqueue", "allocate", "backfill", "preempt", "reclaim", "shuffle"}
	if VolcanoFrom115.Has(v) {
		actions = append(actions, "gangpreempt", "gangreclaim")
	}
	return actions
}

// Volcano reads "_" in a flag's name as "-", so klog's flags are spelt that way here.
var everyVolcanoProgramsFlags = []Flag{
	text("master"), text("kubeconfig"), boolean("version"), text("scheduler-name"),
	positive("kube-api-qps", 1e6), count("kube-api-burst"), duration("log-flush-frequency"),

	count("v"), text("vmodule"), boolean("logtostderr").byDefault("true"), boolean("alsologtostderr"), text("stderrthreshold"),
	text("log-dir"), text("log-file"), count("log-file-max-size"), text("log-backtrace-at"),
	boolean("add-dir-header"), boolean("one-output"), boolean("skip-headers"), boolean("skip-log-headers"),
}

// volcanoFlags are those that the scheduler and the controllers share.
var volcanoFlags = []Flag{
	text("tls-cert-file"), text("tls-private-key-file"), text("lock-object-namespace"),
	boolean("enable-healthz"), address("healthz-address").byDefault(":11251"),
	boolean("leader-elect").in(Volcano17), boolean("leader-elect").byDefault("true").in(VolcanoFrom19),
	text("ca-cert-file").in(VolcanoFrom19),
	text("feature-gates").in(VolcanoFrom112),
	duration("leader-elect-lease-duration").in(VolcanoFrom112),
	duration("leader-elect-renew-deadline").in(VolcanoFrom112),
	duration("leader-elect-retry-period").in(VolcanoFrom112),
	text("leader-elect-resource-lock").in(VolcanoFrom112),
	text("leader-elect-resource-name").in(VolcanoFrom112),
	text("leader-elect-resource-namespace").in(VolcanoFrom112),
}

func volcano(binary string, flags ...Flag) *Program {
	flags = slices.Concat(everyVolcanoProgramsFlags, volcanoFlags, flags)
	return &Program{Binary: binary, Volcano: true, Pflag: true, Flags: flags, Conflicts: commonConflicts}
}

// Scheduler is Volcano's scheduler.
var Scheduler = volcano("vc-scheduler",
	text("scheduler-conf"), text("plugins-dir"), duration("schedule-period"), text("default-queue"),
	address("listen-address").byDefault(":8080"), boolean("enable-metrics"),
	boolean("priority-class"), boolean("csi-storage"), text("node-selector"),
	count("minimum-feasible-nodes"), between("minimum-percentage-nodes-to-find", 0, 100), between("percentage-nodes-to-find", 0, 100),
	boolean("cache-dumper").in(VolcanoFrom19),
	text("cache-dump-dir").in(VolcanoFrom19),
	count("node-worker-threads").in(VolcanoFrom19),
	text("ignored-provisioners").in(VolcanoFrom19),
	duration("resync-period").in(VolcanoFrom112),
	boolean("enable-pprof").in(VolcanoFrom112),
	duration("resource-sync-timeout").in(VolcanoFrom115),
	boolean("disable-default-scheduler-config").in(VolcanoFrom115),
	oneOf("scheduler-sharding-mode", "none", "hard", "soft").byDefault("none").in(VolcanoFrom115),
	text("scheduler-sharding-name").in(VolcanoFrom115),
	count("gate-removal-worker-num").in(VolcanoFrom115),
)

// Controllers is Volcano's controller manager.
var Controllers = volcano("vc-controller-manager",
	count("worker-threads"), count("max-requeue-num"), boolean("inherit-owner-annotations"),
	duration("detection-period-of-dependson-task").in(Volcano17),
	count("worker-threads-for-podgroup").in(VolcanoFrom19),
	boolean("enable-metrics").in(VolcanoFrom112),
	address("listen-address").byDefault(":8081").in(VolcanoFrom112),
	count("worker-threads-for-gc").in(VolcanoFrom112),
	count("worker-threads-for-queue").in(VolcanoFrom112),
	text("controllers").in(VolcanoFrom112.Before("1.15.0")),
	text("controllers").byDefault("*,-sharding-controller").in(VolcanoFrom115),
	count("worker-threads-for-cronjob").in(VolcanoFrom115),
	text("scheduler-configs").in(VolcanoFrom115),
	duration("shard-sync-period").in(VolcanoFrom115),
	boolean("enable-node-event-trigger").in(VolcanoFrom115),
	text("sharding-configmap").in(VolcanoFrom115),
	text("sharding-configmap-namespace").in(VolcanoFrom115),
)

// Webhook is Volcano's admission webhook.
var Webhook = &Program{
	Binary: "vc-webhook-manager", Volcano: true, Upstream: true, Pflag: true, Conflicts: commonConflicts,
	Flags: slices.Concat(everyVolcanoProgramsFlags, []Flag{
		required(text("tls-cert-file")), required(text("tls-private-key-file")), required(text("ca-cert-file")),
		text("listen-address"), between("port", 1, 65535).byDefault("8443"),
		text("webhook-namespace"), text("webhook-service-name"), text("webhook-url"), text("admission-conf"),
		text("enabled-admission").
			byDefault("/jobs/mutate,/jobs/validate,/podgroups/mutate,/pods/validate,/pods/mutate,/queues/mutate,/queues/validate"),
		text("ignored-namespaces").in(Before("1.12.0")),
		boolean("enable-healthz").in(VolcanoFrom19), address("healthz-address").byDefault(":11251").in(VolcanoFrom19),
		duration("graceful-shutdown-time").in(VolcanoFrom112),
		text("feature-gates").in(VolcanoFrom115),
		count("max-queue-depth").in(VolcanoFrom115),
		boolean("enable-root-queue-protection").in(VolcanoFrom115),
		boolean("enable-queue-allocated-pods-check").in(VolcanoFrom115),
	}),
}

// WebhookPaths lists what a version's webhook is asked to serve. The paths for pods are left out: they would
// put it in the way of every pod in the cluster.
func WebhookPaths(v Version) []string {
	paths := []string{"/jobs/mutate", "/jobs/validate", "/queues/mutate", "/queues/validate"}
	if VolcanoFrom112.Has(v) {
		return append(paths, "/podgroups/validate", "/hypernodes/validate")
	}
	return append(paths, "/podgroups/mutate")
}
