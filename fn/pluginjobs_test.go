package fn_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/workload"
)

const (
	vnpuPool = "devicePlugin: {managed: false}, " + asVNPU + "vnpu: {" + vnpuParts + "}, " + trainPool
	draPool  = "devicePlugin: {managed: false}, dra: {" + draParts + "}, " + trainPool
	softPool = "devicePlugin: {managed: false}, dra: {" + draParts + ", softVNPU: {}}, " + trainPool

	soundVNPUPod = `{apiVersion: v1, kind: Pod, metadata: {name: job, annotations: {}},
  spec: {schedulerName: volcano, runtimeClassName: ascend, containers: [{name: a, image: a,
  resources: {limits: {huawei.com/vnpu-number: 1, huawei.com/vnpu-cores: 50, huawei.com/vnpu-memory.1Gi: 4}}}]}}`
	soundClaimPod = `{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: cards},
  spec: {spec: {devices: {requests: [{name: npu, exactly: {deviceClassName: full.npu.huawei.com, count: 2}}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: job}, spec: {nodeSelector: {}, resourceClaims: [{name: npu, resourceClaimTemplateName: cards}],
  containers: [{name: a, image: a, resources: {claims: [{name: npu}]}}]}}`
)

func TestEachRuleForVNPUsAndClaimsNamesItsField(t *testing.T) {
	t.Parallel()
	annotated := func(annotation string) string {
		return edited(soundVNPUPod, "annotations: {", "annotations: {"+annotation)
	}
	asking := func(class, capacity string) string {
		return edited(soundClaimPod, "full.", class+".", "count: 2", "capacity: {requests: {"+capacity+"}}")
	}
	for name, c := range map[string]struct{ spec, job, code, field string }{
		"a vNPU":                 {vnpuPool, soundVNPUPod, "", ""},
		"a claim":                {draPool, soundClaimPod, "", ""},
		"a soft claim":           {softPool, asking("elastic", "coreCapacity: 50, memCapacity: 4Gi"), "", ""},
		"another driver's claim": {trainPool, edited(soundClaimPod, "full.npu.huawei.com", "gpu.example.com"), "", ""},

		"a vNPU where none is":    {trainPool, soundVNPUPod, "JobResource", "]"},
		"a card on vNPU's nodes":  {vnpuPool, soundPod, "JobResource", "Ascend910]"},
		"a card on DRA's nodes":   {draPool, soundPod, "JobResource", "Ascend910]"},
		"cores without a vNPU":    {vnpuPool, edited(soundVNPUPod, "huawei.com/vnpu-number: 1, ", ""), "JobResource", "]"},
		"too many cores":          {vnpuPool, edited(soundVNPUPod, ": 50", ": 150"), "JobCardCount", "vnpu-cores]"},
		"no cores":                {vnpuPool, edited(soundVNPUPod, ": 50", ": 0"), "JobSharing", "vnpu-cores]"},
		"too many cards":          {vnpuPool, edited(soundVNPUPod, "number: 1", "number: 9"), "JobCardCount", "vnpu-number]"},
		"a vNPU without Volcano":  {vnpuPool, edited(soundVNPUPod, "schedulerName: volcano, ", ""), "JobScheduler", "schedulerName"},
		"a vNPU without runtime":  {vnpuPool, edited(soundVNPUPod, "runtimeClassName: ascend,", ""), "JobRuntime", "runtimeClassName"},
		"no node in hard mode":    {vnpuPool, annotated("huawei.com/vnpu-mode: hard"), "JobSharing", "vnpu-mode]"},
		"an unlisted mode":        {vnpuPool, annotated("huawei.com/vnpu-mode: Hard"), "JobFragile", "vnpu-mode]"},
		"a claim where no DRA is": {trainPool, soundClaimPod, "JobResource", "deviceClassName"},
		"a misspelt class":        {draPool, edited(soundClaimPod, "full.", "ful."), "JobFragile", "deviceClassName"},
		"a class that none cuts":  {draPool, asking("elastic", "coreCapacity: 50"), "JobSharing", "deviceClassName"},
		"too large a claim":       {draPool, edited(soundClaimPod, "count: 2", "count: 9"), "JobCardCount", "count"},
		"a hard capacity on soft": {softPool, asking("fixed", "aiCore: 5"), "JobSharing", "[aiCore]"},
		"hard without runtime":    {softPool, asking("hard", "aiCore: 5"), "JobRuntime", "runtimeClassName"},
		"a claim that none uses":  {draPool, edited(soundClaimPod, "claims: [{name: npu}]", ""), "JobRuntime", "resourceClaims[0]"},
		"a claim on a named node": {draPool, edited(soundClaimPod, "nodeSelector: {}", "nodeName: a"), "JobScheduler", "nodeName"},
		"a claim on another pool": {
			draPool, edited(soundClaimPod, "nodeSelector: {", "nodeSelector: {npu.openfuyao.com/pool: x"), "JobPlacement", "/pool]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			findings := checkerFor(t, c.spec)(c.job)
			isWanted := func(f policy.Finding) bool {
				return string(f.Code) == c.code && strings.HasSuffix(f.Field, c.field) && f.Line > 0 && f.Fix != ""
			}
			if (c.code == "" && len(findings) > 0) || (c.code != "" && !slices.ContainsFunc(findings, isWanted)) {
				t.Errorf("want %s %s, got:\n%s", c.code, c.field, findingsText(fn.Result{Findings: findings}))
			}
		})
	}
}

func TestAnExampleForVNPUOrDRAIsRefusedOrBreaksNoRule(t *testing.T) {
	t.Parallel()
	inMode := func(mode string) string {
		return edited(softPool, "devices: 8", "devices: 8, nodeSelector: {vnpu-mode: "+mode+"}")
	}
	plain := []workload.Kind{workload.Pod, workload.Deployment}
	for spec, possible := range map[string][]workload.Kind{
		vnpuPool: append(plain, workload.VolcanoJob), draPool: plain, inMode("soft"): plain, inMode("hard"): plain,
		edited(vnpuPool, asVNPU, ""): nil, edited(draPool, ", deviceClasses: {}", ""): nil,
	} {
		stack, check := mustRender(t, "driver: {version: 25.5.0}, "+spec).Stack, checkerFor(t, spec)
		for _, kind := range append(plain, workload.VolcanoJob, workload.AscendJob) {
			text, err := stack.Write(workload.Example{Kind: kind, Name: "job", Pool: stack.Pools[0], Nodes: 1})
			if (err == nil) != slices.Contains(possible, kind) {
				t.Errorf("a %s for %s: the error is %v", kind, spec, err)
			}
			if findings := check(string(text)); len(findings) > 0 {
				t.Errorf("%s%s", findingsText(fn.Result{Findings: findings}), text)
			}
		}
	}
}
