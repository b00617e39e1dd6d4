package policy

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/kuberules"
	"github.com/npu-render/npu-render/fn/internal/setting"
	"github.com/npu-render/npu-render/internal/fields"
)

// Validate returns what is wrong with the policy's fields, each by itself and as
// written. What depends on a release, a base or a pool's merged settings is found
// by rendering. Pass the findings through Report.
func (d *Document) Validate() Findings {
	if d.Policy == nil {
		return nil
	}
	v := validator{doc: d}
	fields.Walk(reflect.ValueOf(&d.Policy.Spec).Elem(), field.NewPath("spec"), v.visit)
	return v.List
}

type validator struct {
	finding.Collector
	doc *Document
}

// visit checks each struct of this package, wherever it stands, so that a new
// section is checked without being named here.
func (v *validator) visit(n fields.Node) bool {
	if n.Value.Kind() == reflect.Slice {
		return true
	}
	if n.Key == "flags" {
		v.flagNames(n.Value.Interface().(map[string]string), n.Path())
	}
	ours := n.Value.Kind() == reflect.Struct && n.Value.Type().PkgPath() == reflect.TypeFor[Spec]().PkgPath()
	return ours && v.check(n.Value, n.Path())
}

// check checks one struct, and reports whether to go on to its fields.
func (v *validator) check(value reflect.Value, path *field.Path) bool {
	switch typed := value.Addr().Interface().(type) {
	case *Spec:
		v.spec(typed, path)
	case *Images:
		v.secrets(typed.PullSecrets, path.Child("pullSecrets"))
	case *Host:
		v.host(typed, path)
	case *Operator:
		v.name(typed.RuntimeClass, dnsLabel, path.Child("runtimeClass"))
		v.unused(reflect.ValueOf(typed.ImageSpec), path.Child("imageSpec"), "no operator runs")
		return false
	case *DaemonSets:
		v.daemonSets(typed, path)
		return false
	case *Agent:
		v.name(typed.GateTaint, labelKey, path.Child("gateTaint"))
	case *Switch:
		v.monitor(typed, path)
	case *NodeD:
		if snapshot := typed.ContainerSnapshot; len(snapshot.Labels) > 0 || snapshot.Interval != "" {
			v.Add(finding.NoEffect, path.Child("containerSnapshot"), "labels and interval have no effect here: they are for monitors and rules")
		}
	case *Exporter:
		if typed.Dashboard.Interval != "" {
			v.Add(finding.NoEffect, path.Child("dashboard", "interval"), "has no effect: it is for monitors and rules")
		}
	case *Pool:
		v.pool(typed, path)
		v.clusterWideParts(typed, path)
	case *Sharing:
		v.sharing(typed, path)
	case *Slices:
		v.slices(typed, path)
	case *Workload:
		v.workload(typed, path)
	case *Placement:
		v.placement(typed, path)
	case *Image:
		v.secrets(typed.ImagePullSecrets, path.Child("imagePullSecrets"))
	case *LogRotate:
		v.path(typed.LogFile, path.Child("logFile"))
	case *Driver:
		v.driver(typed, path)
	case *VCScheduler:
		v.pluginName(typed.PluginName, path.Child("pluginName"))
	case *Resources:
		v.AddErrors(kuberules.Resources(corev1.ResourceRequirements{Limits: typed.Limits, Requests: typed.Requests}, path))
	case *OCIRuntime:
		v.name(typed.ExistingClass, dnsSubdomain, path.Child("existingClass"))
	case *Volcano:
		v.volcanoVersion(typed.Version, path.Child("version"))
	case *Extra:
		v.configKeys(typed.Config, path.Child("config"))
	case *VNPU:
		if !v.isUsed(v.doc.Policy.Spec.UsesVNPU(), value, path) {
			return false
		}
		v.vnpu(typed, path)
	case *DRA:
		if !v.isUsed(v.doc.Policy.Spec.UsesDRA(), value, path) {
			return false
		}
		v.dra(typed, path)
	case *DRADeviceClasses:
		v.deviceClasses(typed, path)
	case *DRASoftVNPU:
		v.softVNPU(typed, path)
	case *DRAWebhook:
		v.draWebhook(typed, path)
	}
	return true
}

func (v *validator) unused(section reflect.Value, path *field.Path, why string) {
	if setting.Customised(section) {
		v.Add(finding.NoEffect, path, "has no effect: %s", why)
	}
}
