package policy

import (
	"path"
	"reflect"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/setting"
)

// This file holds the defaults and checks of the sections vnpu and dra.

// partSwitches gives, by its path, the switch of each part that is on once it is written.
func partSwitches(v *VNPU, d *DRA) map[string]**bool {
	return map[string]**bool{
		"vnpu.clientUpdate": &v.ClientUpdate.Managed, "vnpu.devicePlugin": &v.DevicePlugin.Managed,
		"dra.kubeletPlugin": &d.KubeletPlugin.Managed, "dra.deviceClasses": &d.DeviceClasses.Managed,
		"dra.softVNPU": &d.SoftVNPU.Managed, "dra.softVNPU.vcannrtInstaller": &d.SoftVNPU.VCANNRTInstaller.Managed,
		"dra.webhook": &d.Webhook.Managed,
	}
}

// switchOnWrittenParts does what the API server does for the operator: it defaults managed only
// in an object that exists. A pool's part follows the cluster-wide one, if that is written.
func (d *Document) switchOnWrittenParts(spec *Spec) {
	clusterWide := partSwitches(&spec.VNPU, &spec.DRA)
	for part, managed := range clusterWide {
		if *managed == nil && d.Has("spec."+part) {
			*managed = new(true)
		}
	}
	for i := range spec.Pools {
		pool, at := &spec.Pools[i], field.NewPath("spec", "pools").Index(i)
		for part, managed := range partSwitches(&pool.VNPU, &pool.DRA) {
			if *managed == nil && *clusterWide[part] == nil && d.Has(at.Child(part).String()) {
				*managed = new(true)
			}
		}
	}
}

// isUsed returns used. If it is false, the section's settings draw a note and are not checked.
func (v *validator) isUsed(used bool, section reflect.Value, at *field.Path) bool {
	if !used && setting.Customised(section) {
		v.Add(finding.SectionOff, at, "the section is off, so its settings are unused")
	}
	return used
}

// between checks a number for which 0 means the default.
func (v *validator) between(number, least, most int32, at *field.Path) {
	inRange := least <= number && number <= most
	if number != 0 && !inRange {
		v.Add(finding.InvalidValue, at, "%d is not from %d to %d", number, least, most)
	}
}

const mostPort = 65535

func (v *validator) vnpu(section *VNPU, at *field.Path) {
	switch appsv1.DaemonSetUpdateStrategyType(section.UpdateStrategy) {
	case "", appsv1.RollingUpdateDaemonSetStrategyType, appsv1.OnDeleteDaemonSetStrategyType:
	default:
		v.Add(finding.InvalidValue, at.Child("updateStrategy"), "%q is not RollingUpdate or OnDelete", section.UpdateStrategy)
	}
	v.name(section.PriorityClassName, dnsSubdomain, at.Child("priorityClassName"))
	v.between(section.DevicePlugin.DeviceSplitCount, 1, 1<<15, at.Child("devicePlugin", "deviceSplitCount"))
	v.between(section.Exporter.Port, 1025, 40000, at.Child("exporter", "port"))
}

func (v *validator) dra(section *DRA, at *field.Path) {
	const longestDriverName = 63
	v.name(section.DriverName, dnsSubdomain, at.Child("driverName"))
	if len(section.DriverName) > longestDriverName {
		v.Add(finding.InvalidValue, at.Child("driverName"), "a driver's name has at most %d characters", longestDriverName)
	}
	v.path(section.KubeletRegistrarDirectoryPath, at.Child("kubeletRegistrarDirectoryPath"))
	v.path(section.KubeletPluginsDirectoryPath, at.Child("kubeletPluginsDirectoryPath"))
	v.path(section.CDIRoot, at.Child("cdiRoot"))
	v.path(section.Kubeconfig, at.Child("kubeconfig"))
	v.between(max(section.HealthcheckPort, 0), 1, mostPort, at.Child("healthcheckPort"))
	v.between(section.NumDevices, 1, 1024, at.Child("numDevices"))
	v.between(section.KubeAPIBurst, 1, 1<<20, at.Child("kubeAPIBurst"))
	if _, err := strconv.ParseFloat(section.KubeAPIQPS, 64); section.KubeAPIQPS != "" && err != nil {
		v.Add(finding.InvalidValue, at.Child("kubeAPIQPS"), "%q is not a number", section.KubeAPIQPS)
	}
	if section.EnableHardVNPU {
		v.Put(finding.New(finding.NoEffect, at.Child("enableHardVNPU"), "has no effect, with the operator either").
			WithFix("Remove it. Write softVNPU, and label the nodes vnpu-mode=hard."))
	}
}

func (v *validator) deviceClasses(classes *DRADeviceClasses, at *field.Path) {
	const longestExpression = 10 << 10
	seen := map[string]bool{}
	for i, class := range classes.Templates {
		at := at.Child("templates").Index(i)
		v.requiredName(class.Name, dnsSubdomain, at.Child("name"))
		if seen[class.Name] {
			v.Add(finding.InvalidValue, at.Child("name"), "an earlier class is also named %q", class.Name)
		}
		seen[class.Name] = true
		if strings.TrimSpace(class.SelectorCEL) == "" {
			v.Add(finding.MissingField, at.Child("selectorCEL"), "the class selects no devices")
		}
		if len(class.SelectorCEL) > longestExpression {
			v.Add(finding.InvalidValue, at.Child("selectorCEL"), "the API server takes no expression above %d KiB", longestExpression>>10)
		}
	}
}

func (v *validator) softVNPU(soft *DRASoftVNPU, at *field.Path) {
	v.between(soft.ShareCount, 1, 63, at.Child("shareCount"))
	v.path(soft.SoftShareDevConfigDir, at.Child("softShareDevConfigDir"))
	v.path(soft.SoftShareShmDir, at.Child("softShareShmDir"))
	v.name(soft.ChipCapabilitiesConfigMap, dnsSubdomain, at.Child("chipCapabilitiesConfigMap"))
	v.name(soft.ChipCapabilitiesNamespace, dnsLabel, at.Child("chipCapabilitiesNamespace"))
	profile, profileAt := soft.NPUProfileConfigPath, at.Child("npuProfileConfigPath")
	v.path(profile, profileAt)
	// The ConfigMap is mounted on the whole directory.
	if directory := path.Dir(profile); directory == "/" || directory == "/etc" {
		v.Put(finding.New(finding.InvalidValue, profileAt, "mounting the profile at %s would hide files that the plugin needs", directory).
			WithFix("Give the file a directory of its own."))
	}
}

func (v *validator) draWebhook(webhook *DRAWebhook, at *field.Path) {
	v.between(webhook.Port, 1, mostPort, at.Child("port"))
	v.path(webhook.TLSCertFile, at.Child("tlsCertFile"))
	v.path(webhook.TLSPrivateKeyFile, at.Child("tlsPrivateKeyFile"))
	v.name(webhook.SecretName, dnsSubdomain, at.Child("secretName"))
	issuer, issuerAt := webhook.Certificate.IssuerRef, at.Child("certificate", "issuerRef")
	v.name(issuer.Name, dnsSubdomain, issuerAt.Child("name"))
	v.name(issuer.Group, dnsSubdomain, issuerAt.Child("group"))
	if issuer.Name == "" && setting.Customised(reflect.ValueOf(issuer)) {
		v.Add(finding.MissingField, issuerAt.Child("name"), "the certificate names no issuer")
	}
	if issuer.Name != "" && webhook.CABundle != "" {
		v.Put(finding.New(finding.InvalidValue, at.Child("caBundle"), "cert-manager writes the caBundle, and each sync would undo that").
			WithFix("Keep either caBundle or certificate."))
	}
}

// clusterWideParts warns of what a pool cannot override.
func (v *validator) clusterWideParts(pool *Pool, at *field.Path) {
	for _, part := range []string{
		"vnpu.nodeModeConfig", "vnpu.virtualTemplateConfig", "vnpu.exporter.serviceMonitor", "dra.driverName", "dra.deviceClasses", "dra.webhook",
		"exporter.prometheusRule", "exporter.dashboard",
	} {
		if v.doc.Has(at.Child(part).String()) {
			v.Put(finding.New(finding.NoEffect, at.Child(part), "has no effect in pool %q: the cluster has only one", pool.Name).
				WithFix("Set spec.%s.", part))
		}
	}
}
