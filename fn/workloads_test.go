package fn_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

// These jobs run on the pool "train". Each case below spoils one in one way.
const (
	soundPodSpec = `{schedulerName: volcano, runtimeClassName: ascend, nodeSelector: {accelerator-type: module-910b-8},
  containers: [{name: ascend, image: job, env: [], resources: {requests: {huawei.com/Ascend910: 4}, limits: {huawei.com/Ascend910: 4}}}]}`
	soundTemplate   = `{metadata: {annotations: {}}, spec: ` + soundPodSpec + `}`
	soundPod        = `{apiVersion: v1, kind: Pod, metadata: {name: job, labels: {}, annotations: {}}, spec: ` + soundPodSpec + `}`
	soundDeployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: job}, spec: {replicas: 2, template: ` + soundTemplate + `}}`
	soundCronJob    = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: job}, spec: {jobTemplate: {spec: {template: ` +
		soundTemplate + `}}}}`
	soundVolcanoJob = `{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: job},
  spec: {queue: default, minAvailable: 2, tasks: [{name: a, replicas: 2, template: ` + soundTemplate + `}]}}`
	soundAscendJob = `{apiVersion: mindxdl.gitee.com/v1, kind: AscendJob, metadata: {name: job, labels: {framework: pytorch}, annotations: {}},
  spec: {replicaSpecs: {Master: {replicas: 1, template: ` + soundTemplate + `}, Worker: {template: ` + soundTemplate + `}}}}`

	noDefaultPool = "{name: default, enabled: false}, "
	trainPool     = "pools: [" + noDefaultPool + "{name: train, chip: 910B, devices: 8, acceleratorType: module-910b-8}]"
	superPodPool  = "pools: [" + noDefaultPool + "{name: train, chip: A3, devices: 16, acceleratorType: module-a3-16-super-pod}]"
)

// edited replaces every old text by the new one that follows it.
func edited(job string, oldAndNew ...string) string {
	for pair := range slices.Chunk(oldAndNew, 2) {
		if !strings.Contains(job, pair[0]) {
			panic("the job has no " + pair[0])
		}
		job = strings.ReplaceAll(job, pair[0], pair[1])
	}
	return job
}

// checkerFor returns a function that checks a file against the stack of a spec.
func checkerFor(tb testing.TB, spec string) func(file string) policy.Findings {
	tb.Helper()
	spec = "driver: {version: 25.5.0}, " + spec
	rendered, doc := mustRender(tb, spec), policy.Decode("policy.yaml", []byte(header+"spec: {"+spec+"}"))
	return func(file string) policy.Findings {
		_, findings := rendered.CheckWorkloads(doc, "jobs.yaml", []byte(file))
		return findings
	}
}

func TestEachRuleForJobsNamesItsField(t *testing.T) {
	t.Parallel()
	const (
		npus     = "resources.limits[huawei.com/Ascend910]"
		selector = "nodeSelector: {accelerator-type: module-910b-8}"
		affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " +
			"[{matchExpressions: [{key: accelerator-type, operator: In, values: [module-910b-8]}]}]}}}"
		ownAnnotations = "pytorch}, annotations: {"
	)
	superPodJob := edited(soundAscendJob, "module-910b-8", "module-a3-16-super-pod", ": 4}", ": 16}")
	withHelper := edited(superPodJob, "Worker: {", "Scheduler: {template: {spec: {schedulerName: volcano, "+
		"containers: [{name: ascend, image: job}]}}}, Worker: {", "Master: {replicas: 1, template: "+
		edited(soundTemplate, "module-910b-8", "module-a3-16-super-pod", ": 4}", ": 16}")+"}, ", "", "pytorch", "mindspore")
	taskWithoutNPUs := edited(soundVolcanoJob, "module-910b-8", "module-a3-16", "minAvailable: 2", "minAvailable: 3", "}]}}}]}}",
		"}]}}}, {name: b, replicas: 1, template: {metadata: {annotations: {x: z}}, spec: {schedulerName: volcano, containers: [{name: b}]}}}]}}")
	a3Pool := edited(superPodPool, "-super-pod", "")
	for name, c := range map[string]struct {
		// spec is trainPool unless set. An empty code means no finding.
		spec, job, code, field string
	}{
		"a pod":          {job: soundPod},
		"a Deployment":   {job: soundDeployment},
		"a CronJob":      {job: soundCronJob},
		"a Volcano Job":  {job: soundVolcanoJob},
		"an AscendJob":   {job: soundAscendJob},
		"no NPU":         {job: edited(soundVolcanoJob, "huawei.com/Ascend910", "cpu", "minAvailable: 2", "minAvailable: 9")},
		"zero NPUs":      {job: edited(soundPod, ": 4}", ": 0}", "volcano", "other")},
		"another kind":   {job: edited(soundPod, "kind: Pod", "kind: Other", "volcano", "other")},
		"a super pod":    {spec: superPodPool, job: superPodJob},
		"its scheduler":  {spec: superPodPool, job: withHelper},
		"a skipped task": {spec: a3Pool, job: edited(taskWithoutNPUs, "x: z", "huawei.com/skip-ascend-plugin: enabled")},

		"no framework":   {"", edited(soundAscendJob, "framework: pytorch", ""), "JobRefused", "labels[framework]"},
		"a foreign role": {"", edited(soundAscendJob, "Master", "Chief"), "JobRefused", "replicaSpecs[Chief]"},
		"two masters":    {"", edited(soundAscendJob, "replicas: 1", "replicas: 2"), "JobRefused", "[Master].replicas"},
		"no image":       {"", edited(soundAscendJob, "image: job, ", ""), "JobRefused", "image"},
		"a success policy": {
			"", edited(soundAscendJob, "{replicaSpecs", "{successPolicy: Any, replicaSpecs"), "JobRefused", "successPolicy",
		},
		"a kind in small letters": {"", edited(soundPod, "kind: Pod", "kind: pod."), "JobKind", "kind"},
		"a kind in wide letters":  {"", edited(soundPod, "kind: Pod", "kind: Ｐｏｄ"), "JobKind", "kind"},
		"a removed version":       {"", edited(soundDeployment, "apps/v1", "extensions/v1beta1"), "JobKind", "kind"},
		"another project's kind":  {job: edited(soundDeployment, "apps/v1", "example.com/v1", "volcano", "other")},
		"no Volcano": {
			"vcscheduler: {managed: false}, vccontroller: {managed: false}, " + trainPool, soundVolcanoJob, "JobKind", "kind",
		},

		"an empty queue":   {"", edited(soundVolcanoJob, "queue: default", `queue: ""`), "JobGang", "spec.queue"},
		"no gang size":     {"", edited(soundVolcanoJob, "minAvailable: 2, ", ""), "JobGang", "spec.minAvailable"},
		"too large a gang": {"", edited(soundVolcanoJob, "minAvailable: 2", "minAvailable: 3"), "JobGang", "spec.minAvailable"},
		"a gang in words": {
			"", edited(soundDeployment, "annotations: {", "annotations: {huawei.com/schedule_minAvailable: two"), "JobGang", "minAvailable]",
		},
		"no scheduler":   {"", edited(soundVolcanoJob, "schedulerName: volcano, ", ""), "JobScheduler", "spec.schedulerName"},
		"a named node":   {"", edited(soundPod, "schedulerName: volcano", "nodeName: a"), "JobScheduler", "nodeName"},
		"a whole node":   {"", edited(soundPod, "schedulerName: volcano, ", "", ": 4}", ": 8}"), "JobFragile", "schedulerName"},
		"kubelet picks":  {"devicePlugin: {flags: {volcanoType: false}}, " + trainPool, soundPod, "JobFragile", "schedulerName"},
		"another class":  {"", edited(soundCronJob, "Name: ascend", "Name: runc"), "JobRuntime", "template.spec.runtimeClassName"},
		"default engine": {spec: "ociRuntime: {default: true}, " + trainPool, job: edited(soundPod, "runtimeClassName: ascend, ", "")},

		"unequal amounts": {"", edited(soundPod, "4}, limits", "2}, limits"), "JobResource", npus},
		"half a card":     {"", edited(soundPod, ": 4}", ": 0.5}"), "JobResource", npus},
		"only limits":     {"", edited(soundVolcanoJob, "requests: {huawei.com/Ascend910: 4}, ", ""), "JobResource", npus},
		"small letters":   {"", edited(soundPod, "Ascend910", "ascend910"), "JobResource", "ascend910]"},
		"another chip":    {"", edited(soundPod, "Ascend910", "Ascend310P"), "JobResource", "Ascend310P]"},
		"two resources":   {"", edited(soundPod, ": 4}", ": 4, huawei.com/ub_rdma: 1}"), "JobResource", "ub_rdma]"},

		"no layout":         {"", edited(soundPod, selector, "nodeSelector: {}"), "JobLayout", "nodeSelector"},
		"no layout on 26.1": {"release: v26.1.0, " + trainPool, edited(soundPod, selector, "nodeSelector: {}"), "JobFragile", "nodeSelector"},
		"only affinity":     {"", edited(soundPod, selector, affinity), "JobLayout", "nodeSelector"},
		"another type":      {"", edited(soundPod, "910b-8", "910b-16"), "JobPlacement", "[accelerator-type]"},
		"roles disagree": {
			"pools: [{name: a, chip: 910B}]", strings.Replace(soundAscendJob, "910b-8", "910b-16", 1), "JobLayout", "[accelerator-type]",
		},
		"an unknown policy": {
			"", edited(soundPod, "annotations: {", "annotations: {huawei.com/schedule_policy: chip9"), "JobSettingIgnored", "schedule_policy]",
		},
		"a policy too early": {
			"release: v7.2.RC1, " + trainPool, edited(soundPod, "annotations: {", "annotations: {huawei.com/schedule_policy: chip8-node8"),
			"JobSettingIgnored", "schedule_policy]",
		},
		"no chip label on 6.0": {"release: v6.0.0, " + trainPool, soundPod, "JobLayout", "[ring-controller.atlas]"},

		"an odd count":     {a3Pool, edited(soundPod, "module-910b-8", "module-a3-16", ": 4}", ": 3}"), "JobCardCount", npus},
		"part of a node":   {superPodPool, edited(superPodJob, ": 16}", ": 8}"), "JobCardCount", npus},
		"an unskipped pod": {a3Pool, taskWithoutNPUs, "JobCardCount", "[huawei.com/skip-ascend-plugin]"},
		"an uneven block":  {superPodPool, edited(superPodJob, ownAnnotations, ownAnnotations+`sp-block: "24"`), "JobCardCount", "[sp-block]"},
		"a block beyond the super pod": {
			`vcscheduler: {arguments: {super-pod-size: "1", reserve-nodes: "0"}}, ` + superPodPool,
			edited(superPodJob, ownAnnotations, ownAnnotations+`sp-block: "32"`), "JobCardCount", "[sp-block]",
		},

		"cores without vNPU": {"", edited(soundPod, "Ascend910", "npu-core"), "JobSharing", "npu-core]"},
		"a misspelt field":   {"", edited(soundPod, "env: []", "envs: []"), "JobSettingIgnored", "envs"},
		"a bare number":      {"", edited(soundPod, "annotations: {", "annotations: {sp-block: 4"), "WrongType", "[sp-block]"},
		"a silenced warning": {spec: "ignoreWarnings: [JobSettingIgnored], " + trainPool, job: edited(soundPod, "env: []", "envs: []")},
	} {
		t.Run(name, func(t *testing.T) {
			findings := checkerFor(t, cmp.Or(c.spec, trainPool))(c.job)
			isWanted := func(f policy.Finding) bool {
				return string(f.Code) == c.code && strings.HasSuffix(f.Field, c.field) && f.Line > 0 && f.Fix != ""
			}
			if (c.code == "" && len(findings) > 0) || (c.code != "" && !slices.ContainsFunc(findings, isWanted)) {
				t.Errorf("want %s %s, got:\n%s", c.code, c.field, findingsText(fn.Result{Findings: findings}))
			}
		})
	}
}

func TestAJobAsPeopleSaveItDrawsTheSameFindings(t *testing.T) {
	t.Parallel()
	clean := string(read(t, testdata, "findings", "JobRefused", "jobs.yaml"))
	jsonText, err := yaml.YAMLToJSON([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	check := checkerFor(t, trainPool)
	statements := func(file string) (all []string) {
		for _, f := range check(file) {
			all = append(all, f.Statement())
		}
		slices.Sort(all)
		return all
	}
	want := statements(clean)
	if len(want) != 2 {
		t.Fatalf("the clean file draws %q", want)
	}
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, text := range map[string]string{
		"byte-order mark": "\ufeff" + clean,
		"CRLF":            crlf,
		"PowerShell":      inUTF16("\ufeff"+crlf, false),
		"among others":    "---\n# nothing\n---\nkind: Other\n---\n" + soundPod + "\n---\n" + clean + "---\n",
		"JSON":            string(jsonText),
		"a List":          `{"apiVersion": "v1", "kind": "List", "items": [` + string(jsonText) + `]}`,
	} {
		if got := statements(text); !slices.Equal(got, want) {
			t.Errorf("%s draws %q", name, got)
		}
	}
}

func TestAFileOfJobsHasThePolicysLimits(t *testing.T) {
	t.Parallel()
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for level := 1; level < 12; level++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", level, strings.Repeat(fmt.Sprintf("*a%d, ", level-1), 8))
	}
	check := checkerFor(t, trainPool)
	for name, file := range map[string]string{
		"size":    strings.Repeat("# a comment\n", 200_000),
		"aliases": bomb,
		"nesting": strings.Repeat("[", 100) + strings.Repeat("]", 100),
	} {
		if findings := check(file); len(findings) != 1 || findings[0].Code != "LimitExceeded" || findings[0].File != "jobs.yaml" {
			t.Errorf("%s draws %v", name, findings)
		}
	}
}
