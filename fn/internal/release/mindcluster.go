package release

import (
	"net"
	"slices"
	"strings"
)

// HasHealthPort is the releases whose programs can serve a health endpoint.
var HasHealthPort = From("26.1.0")

var logFlags = []Flag{
	boolean("version"),
	cleanPath("logFile"),
	between("logLevel", -1, 3).byDefault("0"),
	between("maxAge", 7, 700).byDefault("7"),
	between("maxBackups", 1, 30).byDefault("30").in(Before("26.1.0")),
	between("maxBackups", 1, 180).byDefault("30").in(From("26.1.0")),
}

var healthFlags = []Flag{
	boolean("enable-healthz").in(HasHealthPort),
	between("healthz-address", 1025, 65535).byDefault("11251").in(HasHealthPort),
	text("tls-cert-file").in(HasHealthPort),
	text("tls-private-key-file").in(HasHealthPort),
}

type values = func(flag string) string

var commonConflicts = []Conflict{
	{Flag: "version", Message: "the program would print its version and exit",
		Holds: func(v values) bool { return v("version") == "true" }},
	{Flag: "tls-cert-file", Message: "tls-cert-file and tls-private-key-file must be given together",
		Holds: func(v values) bool { return (v("tls-cert-file") == "") != (v("tls-private-key-file") == "") }},
}

func mindCluster(binary string, flags []Flag, conflicts ...Conflict) *Program {
	return &Program{Binary: binary, Flags: slices.Concat(logFlags, healthFlags, flags), Conflicts: slices.Concat(commonConflicts, conflicts)}
}

func (p *Program) since(release string) *Program {
	p.Since = must(release)
	return p
}

var deviceResetTimeout = between("deviceResetTimeout", 10, 600).in(From("7.2.RC1"))

// DevicePlugin is the device plugin.
var DevicePlugin = mindCluster("device-plugin", []Flag{
	boolean("volcanoType"),
	boolean("presetVirtualDevice").byDefault("true"),
	between("listWatchPeriod", 3, 60).in(Before("7.1.RC1")),
	between("listWatchPeriod", 3, 1800).in(From("7.1.RC1")),
	boolean("autoStowing"),
	between("hotReset", -1, 2).in(Before("26.1.0")),
	oneOf("hotReset", "-1", "0", "2").in(From("26.1.0")),
	between("linkdownTimeout", 1, 30),
	between("shareDevCount", 1, 100).byDefault("1"),
	optional(cleanPath("softShareDevConfigDir")).in(From("26.0.0")),
	boolean("useSingleDieMode").in(From("26.0.0")),
	boolean("use310PMixedInsert"),
	deviceResetTimeout,
	count("thirdPartyScanDelay").in(From("7.0.RC1")),
	boolean("enableSlowNode"),
	boolean("dealWatchHandler"),
	boolean("checkCachedPods"),
	boolean("fdFlag"),
	text("edgeLogFile"),
	boolean("useAscendDocker").in(Before("26.1.0")),
	boolean("getPodFromKubelet").in(From("26.2.0")),
},
	Conflict{Flag: "presetVirtualDevice", Message: "presetVirtualDevice=false (dynamic vNPU) needs volcanoType=true and shareDevCount=1",
		Holds: func(v values) bool {
			unfit := v("volcanoType") == "false" || v("shareDevCount") != "1"
			return v("presetVirtualDevice") == "false" && unfit
		}},
	Conflict{Flag: "use310PMixedInsert", Message: "use310PMixedInsert needs volcanoType=false and shareDevCount=1",
		Holds: func(v values) bool {
			unfit := v("volcanoType") == "true" || v("shareDevCount") != "1"
			return v("use310PMixedInsert") == "true" && unfit
		}},
	Conflict{Flag: "softShareDevConfigDir", Message: "softShareDevConfigDir needs shareDevCount=100 and volcanoType=true",
		Holds: func(v values) bool {
			unfit := v("volcanoType") == "false" || v("shareDevCount") != "100"
			return v("softShareDevConfigDir") != "" && unfit
		}},
	Conflict{Flag: "shareDevCount", Span: Before("26.0.0"), Message: "before 26.0.0, shareDevCount above 1 needs volcanoType=false",
		Holds: func(v values) bool { return v("shareDevCount") != "1" && v("volcanoType") == "true" }},
)

// NodeD is NodeD.
var NodeD = mindCluster("noded", []Flag{
	between("reportInterval", 1, 300).byDefault("5"),
	between("monitorPeriod", 60, 600).byDefault("60"),
	between("resultMaxAge", 7, 700).in(From("7.0.RC1")),
	deviceResetTimeout,
})

// Exporter is the NPU exporter.
var Exporter = mindCluster("npu-exporter", []Flag{
	checked("ip", "a literal IP address", func(value string) bool { return net.ParseIP(value) != nil }),
	between("port", 1025, 40000).byDefault("8082"),
	oneOf("containerMode", "docker", "containerd", "isula").byDefault("docker"),
	socket("containerd"),
	socket("endpoint"),
	between("updateTime", 1, 60).in(Before("26.1.0")),
	between("updateTime", 0, 60).in(From("26.1.0")),
	between("concurrency", 1, 512),
	between("limitIPConn", 1, 128),
	between("limitTotalConn", 1, 512),
	checked("limitIPReq", "requests/seconds, each from 1 to 999", func(value string) bool {
		requests, seconds, _ := strings.Cut(value, "/")
		return within(requests, 1, 999) && within(seconds, 1, 999)
	}),
	between("cacheSize", 1, 1024000),
	between("profilingTime", 1, 2000),
	between("hccsBWProfilingTime", 1, 1000),
	deviceResetTimeout,
	text("textMetricsFilePath").in(From("7.2.RC1.SPC2")),
	boolean("enableLegacyMetrics").in(From("26.1.0")),
	oneOf("platform", "Prometheus", "Telegraf").byDefault("Prometheus"),
	duration("poll_interval"),
},
	Conflict{Flag: "poll_interval", Message: "poll_interval is fatal unless platform is Telegraf",
		Holds: func(v values) bool { return v("poll_interval") != "" && v("platform") == "Prometheus" }},
	Conflict{Flag: "ip", Message: "the exporter does not start without -ip",
		Holds: func(v values) bool { return v("ip") == "" && v("platform") == "Prometheus" }},
)

// ClusterD is ClusterD.
var ClusterD = mindCluster("clusterd", []Flag{
	boolean("enableFdOl").in(From("7.1.RC1").Before("7.2.RC1")),
	boolean("useProxy").in(From("7.2.RC1")),
})

// Operator is the Ascend operator.
var Operator = mindCluster("ascend-operator", []Flag{
	boolean("enableGangScheduling").byDefault("true"),
	positive("kubeApiQps", 10000),
	between("kubeApiBurst", 1, 10000),
	boolean("isCompress"),
	text("kubeconfig"),
})

// InferOperator is the operator of inference services.
var InferOperator = mindCluster("infer-operator", []Flag{
	boolean("isCompress"),
	text("kubeconfig"),
	between("snapshotTimeout", 1, 600).in(From("26.1.0")),
}).since("26.0.0")

// RDMADevicePlugin is the shared RDMA device plugin.
var RDMADevicePlugin = mindCluster("k8s-rdma-shared-dp", []Flag{
	text("config-file").byDefault("/k8s-rdma-shared-dev-plugin/config.json"),
	boolean("use-cdi"),
	boolean("v"),
},
	Conflict{Flag: "v", Message: "the program would print its version and exit", Holds: func(v values) bool { return v("v") == "true" }},
).since("26.1.0")

// ResilienceController is the resilience controller.
var ResilienceController = &Program{Binary: "resilience-controller", Flags: logFlags, Conflicts: commonConflicts}
