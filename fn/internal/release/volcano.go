package release

import "slices"

// Spans of Volcano's versions.
var (
	Volcano17      = Before("1.9.0")
	VolcanoFrom19  = From("1.9.0")
	VolcanoFrom112 = From("1.12.0")
)

// SchedulerActions are the actions of Volcano 1.7 to 1.12.
var SchedulerActions = []string{"enqueue", "allocate", "backfill", "preempt", "reclaim", "shuffle"}

// Volcano reads "_" in a flag's name as "-", so klog's flags are spelt that way here.
var volcanoFlags = []Flag{
	text("master"), text("kubeconfig"), text("tls-cert-file"), text("tls-private-key-file"),
	boolean("version"), text("scheduler-name"), text("lock-object-namespace"),
	boolean("enable-healthz"), address("healthz-address").byDefault(":11251"),
	duration("log-flush-frequency"),
	boolean("leader-elect").in(Volcano17), boolean("leader-elect").byDefault("true").in(VolcanoFrom19),
	positive("kube-api-qps", 1e6), count("kube-api-burst"),
	text("ca-cert-file").in(VolcanoFrom19),
	text("feature-gates").in(VolcanoFrom112),
	duration("leader-elect-lease-duration").in(VolcanoFrom112),
	duration("leader-elect-renew-deadline").in(VolcanoFrom112),
	duration("leader-elect-retry-period").in(VolcanoFrom112),
	text("leader-elect-resource-lock").in(VolcanoFrom112),
	text("leader-elect-resource-name").in(VolcanoFrom112),
	text("leader-elect-resource-namespace").in(VolcanoFrom112),

	count("v"), text("vmodule"), boolean("logtostderr").byDefault("true"), boolean("alsologtostderr"), text("stderrthreshold"),
	text("log-dir"), text("log-file"), count("log-file-max-size"), text("log-backtrace-at"),
	boolean("add-dir-header"), boolean("one-output"), boolean("skip-headers"), boolean("skip-log-headers"),
}

func volcano(binary string, flags ...Flag) *Program {
	return &Program{Binary: binary, Volcano: true, Pflag: true, Flags: slices.Concat(volcanoFlags, flags), Conflicts: commonConflicts}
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
	text("controllers").in(VolcanoFrom112),
)
