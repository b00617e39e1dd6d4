package components

import (
	"cmp"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/setting"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// servedPaths is the flag that lists what the webhook serves.
const servedPaths = "enabled-admission"

var volcanoAdmission = build.Row{
	Name: catalog.VolcanoAdmission, Base: "volcano-admission", Group: &volcanoGroup,
	Section:  admissionSection,
	Needs:    build.Needs{CRDs: []*build.CRDs{&volcanoCRDs}},
	Requires: []build.Requirement{{Component: catalog.VCController, Otherwise: "no queue opens, and the webhook refuses every job"}},
	Workloads: []build.Workload{{
		Container: "admission", Dialect: build.FlagsOf(release.Webhook), Health: volcanoHealth,
		Forked: isVNPUFlavor, DefaultImage: vnpuBuildOf("vc-webhook-manager"),
		Variants: []build.Variant{
			{Volcano: release.VolcanoFrom19, Edit: func(_ build.Input, d *build.Draft) { d.SetFlag("enable-healthz", "true") }},
		},
		Configure: func(in build.Input, draft *build.Draft, found *finding.Collector) {
			setVolcanoUser(in, draft, found)
			draft.SetFlag(servedPaths, strings.Join(release.WebhookPaths(in.Versions.Volcano), ","))
			setAdmissionLog(in.Spec.Volcano.Admission.Log, draft)
		},
		FitToCommandLine: fitAdmission,
	}},
	Check: checkAdmission,
}

func admissionSection(s *policy.Spec) build.Section {
	own := s.Volcano.Admission
	workload := policy.Workload{
		Managed: new(s.Volcano.HasWebhook()), ImageSpec: own.ImageSpec, Resources: own.Resources, Placement: own.Placement,
	}
	section := build.WorkloadSection(own, workload, initImage(ownerContainer, own.InitImageSpec))
	section.Flags, section.SwitchName = own.Flags, "enabled"
	if cannotHaveWebhook(s.Volcano) {
		// checkAdmissionIsRendered reports the settings, in place of the general note on a section that is off.
		section.Whole = reflect.ValueOf(policy.Admission{})
	}
	return section
}

// cannotHaveWebhook reports whether the flavor and version rule the webhook out, whatever its own section says.
func cannotHaveWebhook(volcano policy.Volcano) bool {
	volcano.Admission.Enabled = new(true)
	return !volcano.HasWebhook()
}

func checkAdmissionIsRendered(volcano policy.Volcano, found *finding.Collector) {
	if !cannotHaveWebhook(volcano) || !setting.Customised(reflect.ValueOf(volcano.Admission)) {
		return
	}
	at := field.NewPath("spec", "volcano", "admission")
	if volcano.Flavor == policy.FlavorExternal {
		found.Add(finding.NoEffect, at, "has no effect: Volcano is not rendered")
		return
	}
	found.Put(finding.New(finding.NoEffect, at, "has no effect: under this flavor the webhook needs volcano.version").
		WithFix("Set volcano.version and admission.enabled to get the webhook, or remove the section."))
}

func setAdmissionLog(log policy.AdmissionLog, draft *build.Draft) {
	if log.Level != nil {
		draft.SetFlagFor("log.level", "v", strconv.Itoa(int(*log.Level)))
	}
	if log.Dir == "" && log.File == "" {
		return
	}
	draft.SetFlag("logtostderr", "false")
	draft.SetFlag("alsologtostderr", "true")
	// Volcano would take a relative path from the root, which is read-only.
	below := func(directory, name string) string {
		if path.IsAbs(name) {
			return path.Clean(name)
		}
		return path.Join(directory, name)
	}
	directory := below("/var/log/mindx-dl/volcano-admission", log.Dir)
	if log.Dir != "" {
		draft.SetFlagFor("log.dir", "log-dir", directory)
	}
	if log.File != "" {
		draft.SetFlagFor("log.file", "log-file", below(directory, log.File))
	}
}

// configurationOf names the object into which the webhook writes its certificate for a path. The prefix is compiled in.
func configurationOf(servedPath string) string {
	return ascend.VolcanoWebhookService + strings.ReplaceAll(servedPath, "/", "-")
}

func pathsServedBy(line build.CommandLine) []string {
	value, _ := line.Value(servedPaths)
	return strings.Split(strings.TrimSpace(value), ",")
}

// fitAdmission keeps the configurations of just the paths that are served. Any other would get no certificate.
func fitAdmission(_ build.Input, line build.CommandLine, draft *build.Draft, _ *finding.Collector) {
	if port, known := line.Port("port"); known {
		draft.Port("https", port)
	}
	served := pathsServedBy(line)
	for _, o := range slices.Clone(draft.Objects()) {
		for _, webhook := range kinds.WebhooksOf(o) {
			if !slices.Contains(served, *webhook.Service.Path) {
				draft.DropObjects(o.GetName())
			}
		}
	}
}

func checkAdmission(stack build.View, found *finding.Collector) {
	server := stack.ClusterWide(catalog.VolcanoAdmission)
	if deployment, is := server.Pod().Object.(*appsv1.Deployment); is && *cmp.Or(deployment.Spec.Replicas, new(int32(1))) > 1 {
		found.Put(finding.New(finding.CannotWork, server.At(""),
			"each of the webhook's pods makes its own certificate, and the API server trusts only the last to start").
			WithFix("Keep one replica."))
	}
	if !server.Line.WasRead() {
		return
	}
	var configured, served []string
	for _, o := range stack.Objects(catalog.VolcanoAdmission) {
		if len(kinds.WebhooksOf(o)) > 0 {
			configured = append(configured, o.GetName())
		}
	}
	at, known := server.Line.At(servedPaths), release.WebhookPaths(server.Versions.Volcano)
	for _, servedPath := range pathsServedBy(server.Line) {
		served = append(served, configurationOf(servedPath))
		if !slices.Contains(configured, configurationOf(servedPath)) {
			found.Put(finding.New(finding.FlagValue, at, "no configuration is rendered for %q, so the webhook would never serve", servedPath).
				WithFix("In volcano.admission.flags, give %s some of %s.", servedPaths, strings.Join(known, ",")))
		}
	}
	for _, name := range configured {
		if !slices.Contains(served, name) {
			found.Put(finding.New(finding.WiredSetting, at, "the webhook does not serve %s, which so gets no certificate", name).
				WithFix("Set %s in volcano.admission.flags, so that the configurations follow it.", servedPaths))
		}
	}
}
