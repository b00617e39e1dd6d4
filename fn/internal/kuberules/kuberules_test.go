package kuberules

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"
)

const plainWorkload = `
metadata: {name: noded, namespace: mindx-dl}
spec:
  selector: {matchLabels: {app: noded}}
  template:
    metadata: {labels: {app: noded}}
    spec:
      containers: [{name: noded, image: "noded:v7"}]
      volumes: [{name: log}]
`

// decode lays each text over what the earlier ones set.
func decode[T any](t *testing.T, layers ...string) T {
	t.Helper()
	var value T
	for _, layer := range layers {
		if err := yaml.UnmarshalStrict([]byte(layer), &value); err != nil {
			t.Fatal(err)
		}
	}
	return value
}

func wantPaths(t *testing.T, errs field.ErrorList, prefix, want string) {
	t.Helper()
	got := []string{}
	for _, err := range errs {
		got = append(got, strings.TrimPrefix(err.Field, prefix))
	}
	if diff := cmp.Diff(strings.Fields(want), got); diff != "" {
		t.Errorf("paths (-want +got):\n%s\nerrors: %v", diff, errs)
	}
}

func TestAContainersFaultsAreReportedAtTheirPaths(t *testing.T) {
	for _, c := range []struct{ container, want string }{
		{`{env: [{name: A, value: x}, {name: B, valueFrom: {fieldRef: {fieldPath: "metadata.labels['a/b']"}}}]}`, ""},
		{`{env: [{name: 1A}, {name: B}, {name: B}]}`, "env[0].name env[2].name"},
		{`{env: [{name: A, valueFrom: {}}]}`, "env[0].valueFrom"},
		{`{env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.labels}}}]}`, "env[0].valueFrom.fieldRef.fieldPath"},
		{`{resources: {limits: {cpu: 1, huawei.com/npu: 1}, requests: {cpu: 1000m}}}`, ""},
		{`{resources: {limits: {cpu: 1}, requests: {cpu: 2}}}`, "resources.requests[cpu]"},
		{
			`{resources: {limits: {npu: 1, huawei.com/npu: 500m, memory: -1}}}`,
			"resources.limits[huawei.com/npu] resources.limits[memory] resources.limits[npu]",
		},
		{`{resources: {requests: {huawei.com/npu: 1}}}`, "resources.requests[huawei.com/npu]"},
		{`{resources: {limits: {hugepages-2Mi: 3Mi}}}`, "resources.limits[hugepages-2Mi] resources"},
		{`{volumeMounts: [{name: log, mountPath: /a}, {name: log, mountPath: /b}]}`, ""},
		{`{volumeMounts: [{name: log, mountPath: /a}, {name: gone, mountPath: /a}]}`, "volumeMounts[1].mountPath volumeMounts[1].name"},
		{`{volumeMounts: [{name: log, mountPath: /a, mountPropagation: Bidirectional}]}`, "volumeMounts[0].mountPropagation"},
		{`{livenessProbe: {httpGet: {port: health}}, readinessProbe: {grpc: {port: 80}}}`, ""},
		{
			`{livenessProbe: {httpGet: {port: "80"}, successThreshold: 2}, readinessProbe: {}}`,
			"livenessProbe.httpGet.port livenessProbe.successThreshold readinessProbe",
		},
		{`{ports: [{containerPort: 80}, {containerPort: 80, protocol: TCP}]}`, "ports[1].containerPort"},
		{`{securityContext: {privileged: true, allowPrivilegeEscalation: false}}`, "securityContext.allowPrivilegeEscalation"},
	} {
		t.Run(c.container, func(t *testing.T) {
			set := decode[appsv1.DaemonSet](t, plainWorkload, `{spec: {template: {spec: {containers: [`+c.container+`]}}}}`)
			wantPaths(t, DaemonSet(&set), "spec.template.spec.containers[0].", c.want)
		})
	}
}

func TestAPodsFaultsAreReportedAtTheirPaths(t *testing.T) {
	for _, c := range []struct{ pod, want string }{
		{`{tolerations: [{operator: Exists}, {key: a, value: b, effect: NoSchedule}]}`, ""},
		{`{tolerations: [{value: b}, {key: a, tolerationSeconds: 1}]}`, "tolerations[0].key tolerations[1].tolerationSeconds"},
		{`{nodeSelector: {"a/": c, d: "e f"}}`, "nodeSelector[a/] nodeSelector[d]"},
		{`{volumes: [{name: a, hostPath: {path: /a/../b}, emptyDir: {}}]}`, "volumes[0].emptyDir volumes[0].hostPath.path"},
		{`{volumes: [{name: a, configMap: {name: a, defaultMode: 644}}]}`, "volumes[0].configMap.defaultMode"},
		{`{volumes: [{name: a, gitRepo: {}}]}`, "volumes[0].gitRepo.repository"},
		{`{initContainers: [{name: noded, image: a, lifecycle: {}}]}`, "initContainers[0].name initContainers[0].lifecycle"},
		{`{restartPolicy: Never, dnsPolicy: None}`, "dnsConfig.nameservers restartPolicy"},
	} {
		t.Run(c.pod, func(t *testing.T) {
			deployment := decode[appsv1.Deployment](t, plainWorkload, `{spec: {template: {spec: `+c.pod+`}}}`)
			wantPaths(t, Deployment(&deployment), "spec.template.spec.", c.want)
		})
	}
}

func TestTheServersDefaultsCountInAnUpdateStrategy(t *testing.T) {
	for strategy, want := range map[string]string{
		`{rollingUpdate: {maxUnavailable: 25%}}`:            "",
		`{rollingUpdate: {maxUnavailable: 0, maxSurge: 1}}`: "",
		`{rollingUpdate: {maxSurge: 1}}`:                    "rollingUpdate.maxSurge",
		`{rollingUpdate: {maxUnavailable: 0%}}`:             "rollingUpdate.maxUnavailable",
		`{rollingUpdate: {maxUnavailable: "1"}}`:            "rollingUpdate.maxUnavailable",
		`{type: Recreate}`:                                  "type",
	} {
		set := decode[appsv1.DaemonSet](t, plainWorkload, `{spec: {updateStrategy: `+strategy+`}}`)
		wantPaths(t, DaemonSet(&set), "spec.updateStrategy.", want)
	}
}

func TestASelectorMustMatchItsTemplate(t *testing.T) {
	set := decode[appsv1.DaemonSet](t, plainWorkload, `{spec: {selector: {matchLabels: {app: other}}}}`)
	wantPaths(t, DaemonSet(&set), "", "spec.template.metadata.labels")
}

func TestANodeCannotHaveOneTaintTwice(t *testing.T) {
	taints := decode[[]corev1.Taint](t,
		`[{key: a, effect: NoSchedule}, {key: a, effect: NoExecute}, {key: a, value: b, effect: NoSchedule}, {key: b}]`)
	wantPaths(t, Taints(taints, field.NewPath("taints")), "", "taints[2] taints[3].effect")
}

func TestAFieldIsTooNewOnlyBeforeItsRelease(t *testing.T) {
	template := decode[corev1.PodTemplateSpec](t, `{spec: {initContainers: [{name: a, restartPolicy: Always}]}}`)
	for minor, want := range map[int]string{28: "template.spec.initContainers[0].restartPolicy", 29: ""} {
		tooNew, _ := TooNew(&template, minor, field.NewPath("template"))
		wantPaths(t, tooNew, "", want)
	}
}

func TestAnObjectOfAnyKindIsCheckedByItsOwnRules(t *testing.T) {
	const named = `{metadata: {name: a, namespace: a}}`
	const urlRule = `{rules: [{nonResourceURLs: [/a], verbs: [get]}]}`
	for want, object := range map[string]metav1.Object{
		"":                                  decode[*rbacv1.ClusterRole](t, `{metadata: {name: "system:a"}}`, urlRule),
		"rules[0].nonResourceURLs":          decode[*rbacv1.Role](t, named, urlRule),
		"roleRef.kind metadata.namespace":   decode[*rbacv1.ClusterRoleBinding](t, named, `{roleRef: {kind: Role, name: a}}`),
		"data[a/b]":                         decode[*corev1.ConfigMap](t, named, `{data: {a/b: c}}`),
		"spec.ports[0].nodePort":            decode[*corev1.Service](t, named, `{spec: {ports: [{port: 80, nodePort: 30080}]}}`),
		"spec.template.metadata.finalizers": decode[*appsv1.DaemonSet](t, plainWorkload, `{spec: {template: {metadata: {finalizers: [/a]}}}}`),
		"metadata.annotations[deprecated.daemonset.template.generation]": decode[*appsv1.DaemonSet](t, plainWorkload,
			`{metadata: {annotations: {deprecated.daemonset.template.generation: b}}}`),
		"metadata.deletionGracePeriodSeconds": decode[*corev1.Namespace](t, `{metadata: {name: a, deletionGracePeriodSeconds: 1}}`),
	} {
		wantPaths(t, Object(object), "", want)
	}
}
