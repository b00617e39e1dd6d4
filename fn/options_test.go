package fn_test

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
)

func TestImagesOSEndsTheDefaultTagsOfTheVendorsPrograms(t *testing.T) {
	t.Parallel()
	for os, volcano := range map[string]string{"ubuntu22.04": "alpinelatest", "openeuler24.03": "openeuler24.03"} {
		result := mustRender(t, quietSpec+", release: v26.1.0, images: {os: "+os+"}, trainer: {imageSpec: {tag: v26.1.0}}")
		tags := map[string][]string{}
		for _, use := range result.Images {
			name, tag, _ := strings.Cut(path.Base(use.Rendered), ":")
			tags[name] = append(tags[name], tag)
		}
		for name, want := range map[string]string{
			"ascend-k8sdeviceplugin": "v26.1.0-" + os, "noded": "v26.1.0-" + os, "clusterd": "v26.1.0-" + os,
			"vc-scheduler": "v1.9.0-v26.1.0-" + volcano, "ascend-operator": "v26.1.0", "busybox": "1.36.1", "npu-agent": "dev",
		} {
			if !slices.Equal(tags[name], []string{want}) {
				t.Errorf("%s has the tags %v, want %s", name, tags[name], want)
			}
		}
	}
}

func TestADefaultPoolThatIsOffGetsNoWorkloadAndTheAgentIsTold(t *testing.T) {
	t.Parallel()
	const train = "{name: train, chip: 910B, driver: {version: 25.5.0}}"
	const others = "agent: {imageSpec: {registry: r.example.com}}, rscontroller: {managed: false}, "
	off := mustRender(t, others+"pools: [{name: default, enabled: false}, "+train+"]")
	on := byID(mustRender(t, quietSpec+", pools: ["+train+"]"))
	if len(off.Findings) > 0 {
		t.Error(findingsText(off))
	}
	for _, o := range off.Objects {
		if o.Pool == node.DefaultPool {
			t.Errorf("%s is rendered", id(o))
		}
		if o.Pool == "train" && !bytes.Equal(o.YAML, on[id(o)].YAML) {
			t.Errorf("%s has changed", id(o))
		}
	}
	settings := decode[corev1.ConfigMap](t, byID(off)["ConfigMap npu-system/npu-agent"].YAML).Data[node.SettingsKey]
	if !decode[node.Settings](t, []byte(settings)).Pools[node.DefaultPool].Disabled {
		t.Errorf("the agent's settings are:\n%s", settings)
	}
}

func TestTheRulesTakeLabelsAndAnInterval(t *testing.T) {
	t.Parallel()
	result := mustRender(t, "driver: {managed: false}, agent: {prometheusRule: {enabled: true, labels: {release: mine}, interval: 2m}}")
	rule := decode[struct {
		Metadata metav1.ObjectMeta
		Spec     struct{ Groups []struct{ Interval string } }
	}](t, byID(result)["PrometheusRule npu-system/npu-agent"].YAML)
	if rule.Metadata.Labels["release"] != "mine" || len(rule.Spec.Groups) == 0 || rule.Spec.Groups[0].Interval != "2m" {
		t.Errorf("got %+v", rule)
	}
}

func TestMonitoringAddsObjectsAndChangesNoOther(t *testing.T) {
	t.Parallel()
	const rest = "driver: {managed: false}, pools: [{name: a, chip: 310P}], "
	const on = "{enabled: true, labels: {team: ml}}"
	without := byID(mustRender(t, rest+"exporter: {}"))
	var added []string
	for id, o := range byID(mustRender(t, rest+"exporter: {serviceMonitor: "+on+", prometheusRule: "+on+", dashboard: "+on+"}")) {
		if old, existed := without[id]; existed {
			if string(old.YAML) != string(o.YAML) {
				t.Errorf("%s has changed", id)
			}
			continue
		}
		added = append(added, id)
		if labels := decode[struct{ Metadata metav1.ObjectMeta }](t, o.YAML).Metadata.Labels; labels["team"] != "ml" {
			t.Errorf("%s has the labels %v", id, labels)
		}
	}
	slices.Sort(added)
	want := []string{
		"ConfigMap npu-exporter/npu-dashboard", "PrometheusRule npu-exporter/npu-exporter", "ServiceMonitor npu-exporter/npu-exporter",
	}
	if !slices.Equal(added, want) {
		t.Errorf("added %q, want %q", added, want)
	}
}
