package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func manifests(stream string) [][]byte {
	var all [][]byte
	for document := range strings.SplitSeq(stream, "\n---\n") {
		if strings.TrimSpace(document) != "" {
			all = append(all, []byte(document))
		}
	}
	return all
}

func compare(t *testing.T, before, after string) *Report {
	t.Helper()
	report, err := Compare(manifests(before), manifests(after))
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func daemonSet(pool, pod string) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: noded-%s, namespace: dl, labels: {npu.openfuyao.com/component: nodeD, npu.openfuyao.com/pool: %[1]s}}
spec: {template: {spec: %s}}
---
`, pool, pod)
}

func agentConfig(pools string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: npu-agent}, data: {config.yaml: 'pools: [" + pools + "]'}}\n---\n"
}

func role(name, rules string) string {
	return "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: " + name + "}, rules: [" + rules + "]}\n---\n"
}

func binding(role, account string) string {
	return "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: " + role + "-" + account + "}, " +
		"roleRef: {kind: ClusterRole, name: " + role + "}, subjects: [{kind: ServiceAccount, namespace: dl, name: " + account + "}]}\n---\n"
}

func TestOnlyRightsThatASubjectLackedAreAdded(t *testing.T) {
	const getPods, anyJob = `{apiGroups: [""], resources: [pods], verbs: [get]}`, `{apiGroups: [batch], resources: ["*"], verbs: ["*"]}`
	before := role("a", getPods+","+anyJob) + binding("a", "x")
	for name, c := range map[string]struct {
		after string
		want  []Permission
	}{
		"a renamed role": {role("b", getPods) + binding("b", "x"), []Permission{}},
		"a narrowed wildcard": {role("a", `{apiGroups: [batch], resources: [jobs], resourceNames: [j], verbs: [delete]}`) + binding("a", "x"),
			[]Permission{}},
		"new verbs": {role("a", `{apiGroups: [""], resources: [pods], verbs: [patch, get, delete]}`) + binding("a", "x"),
			[]Permission{{"ServiceAccount dl/x", "", "pods", []string{"delete", "patch"}}}},
		"a new subject": {role("a", getPods) + binding("a", "z"),
			[]Permission{{"ServiceAccount dl/z", "", "pods", []string{"get"}}}},
		"a role from elsewhere": {before + binding("cluster-admin", "x"),
			[]Permission{{"ServiceAccount dl/x", "", "ClusterRole cluster-admin", []string{foreignRole}}}},
		"an unbound role": {before + role("b", `{nonResourceURLs: [/metrics], verbs: [get]}`),
			[]Permission{{"ClusterRole b", "", "/metrics", []string{"get"}}}},
	} {
		t.Run(name, func(t *testing.T) { same(t, c.want, compare(t, before, c.after).Permissions) })
	}
}

func TestOnlyHostAccessThatAComponentLackedIsAdded(t *testing.T) {
	const (
		volumes = `volumes: [{name: v, hostPath: {path: /etc}}]`
		reader  = `{` + volumes + `, containers: [{name: c, volumeMounts: [{name: v, mountPath: /e, readOnly: true}]}]}`
		writer  = `{` + volumes + `, hostPID: true,
  containers: [{name: c, securityContext: {privileged: true}, volumeMounts: [{name: v, mountPath: /e}]}]}`
	)
	same(t, []string{"privileged container c", "hostPID", "writes /etc"},
		compare(t, daemonSet("a", reader), daemonSet("a", writer)).HostAccess[0].Access)
	same(t, []HostAccess{}, compare(t, daemonSet("a", writer), daemonSet("a", reader)).HostAccess)
	same(t, []HostAccess{}, compare(t, daemonSet("a", writer), daemonSet("a", writer)+daemonSet("b", writer)).HostAccess)
}

func TestPodsRestartOnlyInPoolsThatCanLoseNodes(t *testing.T) {
	const (
		rackA = `{key: rack, operator: In, values: [a]}`
		arm   = `{key: arch, operator: In, values: [arm64]}`
	)
	fleet := func(name, requirements string) string {
		return agentConfig("{name: default}, {name: "+name+", requirements: ["+requirements+"]}") +
			daemonSet("default", "{}") + daemonSet(name, "{}")
	}
	none := agentConfig("{name: default}") + daemonSet("default", "{}")
	for name, c := range map[string]struct {
		before, after string
		want          map[string]Fate
	}{
		"added":     {none, fleet("p", rackA), map[string]Fate{"default": RestartSome, "p": Start}},
		"removed":   {fleet("p", rackA), none, map[string]Fate{"default": Keep, "p": Stop}},
		"renamed":   {fleet("p", rackA), fleet("q", rackA), map[string]Fate{"default": Keep, "p": Stop, "q": Start}},
		"narrowed":  {fleet("p", rackA), fleet("p", rackA+","+arm), map[string]Fate{"default": Keep, "p": RestartSome}},
		"widened":   {fleet("p", rackA+","+arm), fleet("p", arm), map[string]Fate{"default": RestartSome, "p": Keep}},
		"changed":   {fleet("p", rackA), fleet("p", arm), map[string]Fate{"default": RestartSome, "p": RestartSome}},
		"reordered": {fleet("p", rackA+","+arm), fleet("p", arm+","+rackA), map[string]Fate{"default": Keep, "p": Keep}},
	} {
		t.Run(name, func(t *testing.T) {
			got := map[string]Fate{}
			for _, w := range compare(t, c.before, c.after).Workloads {
				got[w.Pool] = w.Pods
			}
			same(t, c.want, got)
		})
	}
}

func TestAnObjectIsSafeFromPruningOnlyWithBothMarks(t *testing.T) {
	const argo, flux = "argocd.argoproj.io/sync-options: Prune=false", "kustomize.toolkit.fluxcd.io/prune: disabled"
	for marks, want := range map[string]Action{argo + ", " + flux: Abandon, argo: Prune, flux: Prune} {
		report := compare(t, "{apiVersion: v1, kind: Namespace, metadata: {name: a, annotations: {"+marks+"}}}", "")
		same(t, want, report.Objects[0].Action)
		same(t, want == Prune, report.Trips(GatePrune))
	}
}

func TestListEntriesAreComparedByName(t *testing.T) {
	report := compare(t,
		daemonSet("a", `{containers: [{name: c, args: [-a, -b], env: [{name: A, value: "1"}, {name: B}, {name: C}]}]}`),
		daemonSet("a", `{containers: [{name: c, args: [-a, -c], env: [{name: D}, {name: B}, {name: A, value: "2"}]}]}`))
	same(t, `update DaemonSet dl/noded-a
  spec.template.spec.containers[c].args
    -a
-   -b
+   -c
  spec.template.spec.containers[c].env[A].value
-   1
+   2
  spec.template.spec.containers[c].env[C]
-   {"name":"C"}
  spec.template.spec.containers[c].env[D]
+   {"name":"D"}
  spec.template.spec.containers[c].env (order)
+   B
    A
-   B
`, report.details())
	same(t, []string{"args", "env A", "env C", "env D", "env"}, report.Workloads[0].Causes)
}

func TestTheSummaryOfManyPoolsFitsAScreenAndTheDetailsLoseNothing(t *testing.T) {
	var before, after string
	for i := range 200 {
		pool := fmt.Sprint("p", i)
		before += daemonSet(pool, `{containers: [{name: c, image: a}]}`)
		after += daemonSet(pool, fmt.Sprintf(`{containers: [{name: c, image: b, ports: [{containerPort: %d}]}]}`, 1000+i))
	}
	report := compare(t, before, after)
	if summary := report.Text(false); strings.Count(summary, "\n") > 24 || !strings.Contains(summary, "p0, p1, p10 and 197 more") {
		t.Errorf("summary:\n%s", summary)
	}
	if details := report.Text(true); !strings.Contains(details, "p98, p99: new image") || !strings.Contains(details, `"containerPort":1199`) {
		t.Error("the details lack the last pool")
	}
}

func TestTheSummaryHasEveryAddedRightAndAllHostAccess(t *testing.T) {
	var after string
	var want []string
	for i := range 10 {
		var rules, ports []string
		for j := range 10 {
			n := 1000 + 10*i + j
			rules = append(rules, fmt.Sprintf(`{apiGroups: [""], resources: [r%d], verbs: [get]}`, n))
			ports = append(ports, fmt.Sprintf("{hostPort: %d}", n))
			want = append(want, fmt.Sprint("get r", n), fmt.Sprint("host port ", n))
		}
		name := fmt.Sprint("n", i)
		after += role(name, strings.Join(rules, ",")) + binding(name, name) +
			daemonSet(name, "{containers: [{name: c, ports: ["+strings.Join(ports, ",")+"]}]}")
		want = append(want, "ServiceAccount dl/"+name, "DaemonSet dl/noded-"+name)
	}
	report := compare(t, "", after)
	for _, text := range want {
		if !strings.Contains(report.Text(false), text) || !strings.Contains(report.Markdown(false), text) {
			t.Errorf("a summary lacks %q", text)
		}
	}
}

func TestAnImageIsNamedAsItWasAndAsItIs(t *testing.T) {
	running := func(pool, image string) string {
		return daemonSet(pool, "{containers: [{name: c, image: '"+image+"'}]}")
	}
	before := agentConfig("{name: default}") + running("default", "r:5/a:1")
	withPool := agentConfig("{name: default}, {name: p, chip: A3}") + running("default", "r:5/a:1")
	for want, after := range map[string]string{
		"nodeD in pool default: 1 to 2 of r:5/a":           running("default", "r:5/a:2"),
		"nodeD in pool default: 1 to 1@sha256:ab of r:5/a": running("default", "r:5/a:1@sha256:ab"),
		"nodeD in pool default: 1 to latest of r:5/a":      running("default", "r:5/a"),
		"nodeD in pool default: r:5/a:1 to elsewhere/a:1":  running("default", "elsewhere/a:1"),
		"nodeD in pool p: 1 to 3 of r:5/a":                 withPool + running("p", "r:5/a:3"),
		"nodeD in pool default: tools:1 is new": daemonSet("default",
			"{containers: [{name: c, image: 'r:5/a:1'}], volumes: [{name: v, image: {reference: 'tools:1'}}]}"),
	} {
		if items := compare(t, before, after).images(strings.TrimSpace, uncut); len(items) != 1 || items[0].text != want {
			t.Errorf("got %v, want %q", items, want)
		}
	}
	same(t, []ImageChange{}, compare(t, before, withPool+running("p", "r:5/a:1")).Images)
}

func TestUsersTextStaysTextInMarkdownAndOnATerminal(t *testing.T) {
	const hostile = `"/a\n` + "```" + `\n</details> @all [x](y) \e[2J"`
	report := compare(t, daemonSet("a", "{}"),
		daemonSet("a", `{volumes: [{name: v, hostPath: {path: `+hostile+`}}], `+
			`containers: [{name: c, volumeMounts: [{name: v, mountPath: /e}], args: [`+hostile+`]}]}`))
	markdown := report.Markdown(true)
	summary, details, _ := strings.Cut(markdown, "\n````diff\n")
	want := "````writes /a\\n```\\n</details> @all [x](y) \\x1b[2J````\n"
	if strings.Count(summary, "@all") != 1 || !strings.Contains(summary, want) {
		t.Errorf("the summary lets text out of its code span:\n%s", summary)
	}
	if _, rest, _ := strings.Cut(details, "````"); rest != "\n\n</details>\n" {
		t.Errorf("the details let text out of their block:\n%s", markdown)
	}
	if strings.Contains(markdown+report.Text(true), "\x1b") {
		t.Error("an escape character gets through")
	}
}

func TestABrokenManifestIsRefusedWithItsSide(t *testing.T) {
	for stream, want := range map[string]string{
		"a: [":                                   "new side: object 1",
		"a: b":                                   "no kind",
		daemonSet("a", "{containers: 3}"):        "DaemonSet dl/noded-a",
		role("a", "") + role("a", "{verbs: []}"): "ClusterRole a is there twice",
	} {
		if _, err := Compare(nil, manifests(stream)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
