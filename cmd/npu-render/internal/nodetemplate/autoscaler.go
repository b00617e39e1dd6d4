package nodetemplate

import (
	"fmt"
	"slices"
	"strconv"
)

// The cloud providers of cluster-autoscaler whose tags are known, by their --cloud-provider names.
const (
	AWS         = "aws"
	HuaweiCloud = "huaweicloud"
)

// tagPrefixes says how a provider reads a node group's tags.
type tagPrefixes struct{ label, taint, resource string }

var providers = map[string]tagPrefixes{
	AWS: {
		label:    "k8s.io/cluster-autoscaler/node-template/label/",
		taint:    "k8s.io/cluster-autoscaler/node-template/taint/",
		resource: "k8s.io/cluster-autoscaler/node-template/resources/",
	},
	// It takes every other tag for a label, and reads no resources.
	HuaweiCloud: {taint: "k8s.io_cluster-autoscaler_node-template_taint_"},
}

// startupTaintSince is the minor version, of Kubernetes and so of its autoscaler, that has --startup-taint.
const startupTaintSince = 29

// ClusterAutoscaler returns the tags of a node group that can scale from zero.
// Startup taints are no tags: pods would not seem to fit, and nothing would scale.
func (t Template) ClusterAutoscaler(provider string) ([]byte, error) {
	prefixes := providers[provider]
	labels, unmet := t.knownLabels()
	tags := map[string]string{}
	for key, value := range labels {
		tags[prefixes.label+key] = value
	}
	for _, taint := range t.Taints {
		if _, twice := tags[prefixes.taint+taint.Key]; twice {
			return nil, fmt.Errorf("pool %s has two taints with the key %s, and a tag can hold only one", t.Pool, taint.Key)
		}
		tags[prefixes.taint+taint.Key] = taint.Value + ":" + string(taint.Effect)
	}
	notes := slices.Concat([]string{"Tags for --cloud-provider=" + provider + "."},
		t.startupTaintNotes(), note("The node must also meet", unmet))
	switch {
	case t.DRADriver != "":
		notes = append(notes, "No tag describes ResourceSlices, so a pod with a claim of "+t.DRADriver+" will not scale the group from zero.")
	case prefixes.resource == "":
		notes = append(notes, "This provider reads no resources from tags, so a job that asks for NPUs will not scale the group from zero.")
	case len(t.Resources) > 0:
		for name, count := range t.Resources {
			tags[prefixes.resource+name] = strconv.Itoa(count)
		}
	case t.offer.VariesByCard:
		for _, name := range t.offer.Names {
			notes = append(notes, "Add the tag "+prefixes.resource+name+", with the amount that a running node offers.")
		}
	default:
		notes = append(notes, "Set the pool's chip and devices: without them the autoscaler cannot know that a new node offers NPUs")
	}
	return document(t, notes, tags)
}

func (t Template) startupTaintNotes() []string {
	flag := "--startup-taint="
	if t.olderThan(startupTaintSince) {
		flag = "--ignore-taint="
	}
	var flags []string
	for _, taint := range t.StartupTaints {
		flags = append(flags, flag+taint.Key)
	}
	notes := note("Give cluster-autoscaler", flags)
	if t.kubernetes == nil && len(flags) > 0 {
		notes = append(notes, "Before 1.29 that flag is --ignore-taint; the policy sets no kubernetesVersion.")
	}
	return notes
}
