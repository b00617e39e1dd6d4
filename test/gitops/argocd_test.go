package gitops

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	lua "github.com/yuin/gopher-lua"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// These tests follow Argo CD's contract. The module in argocd/ runs its real code.

type argoPlugin struct {
	Spec struct {
		Discover struct{ Find struct{ Command []string } }
		Generate struct{ Command []string }
	}
}

func argoCommands(u *User) (discover, generate string) {
	var plugin argoPlugin
	u.Must(yaml.Unmarshal([]byte(u.Read("argo-cd/plugin/plugin.yaml")), &plugin))
	return strings.Join(plugin.Spec.Discover.Find.Command, " "), strings.Join(plugin.Spec.Generate.Command, " ")
}

// asApp starts a command as Argo CD does for an Application with that source path and those parameters.
func asApp(dir, parameters string) string {
	return "cd " + dir + "; ARGOCD_APP_PARAMETERS='" + parameters + "' "
}

func TestTheArgoCDPluginPrintsNothingButTheSameObjects(t *testing.T) {
	t.Parallel()
	u := NewUser(t)
	_, generate := argoCommands(u)
	u.Append("argo-cd/app/npu-policy.yaml", awkward)
	u.SameAsRender("argo-cd/app/npu-policy.yaml", u.Parse(u.Run(asApp("argo-cd/app", "null")+generate)))
	u.SameAsRender("environments/staging", u.Parse(u.Run(asApp("environments/staging", `[{"name":"npu-policy","string":"."}]`)+generate)))

	for parameters, want := range map[string]string{
		`[{"name":"strict","string":"true"}]`:                      "AgentImage",
		`[{"name":"strict","string":"maybe"}]`:                     "true or false",
		`[{"name":"strickt","string":"true"}]`:                     `unknown parameter "strickt"`,
		`[{"name":"npu-policy","array":["a.yaml"]}]`:               "takes a string",
		`[{"name":"npu-policy","string":"gone.yaml"}]`:             "gone.yaml",
		`[{"name":"npu-policy","string":"../../kpt/policy.yaml"}]`: "within the source path",
		`[`: "ARGOCD_APP_PARAMETERS",
	} {
		u.Fails(1, asApp("argo-cd/app", parameters)+generate, want)
	}
	// An empty output with status 0 would prune everything.
	u.Write("argo-cd/app/npu-policy.yaml", "")
	u.Fails(1, asApp("argo-cd/app", "")+generate, "NoPolicy")
}

func TestTheArgoCDPluginClaimsOnlyItsOwnApplications(t *testing.T) {
	t.Parallel()
	u := NewUser(t)
	discover, _ := argoCommands(u)
	u.Write("broken/npu-policy.yaml", "{")
	u.Write("operator/policy.yaml", u.Read("argo-cd/app/npu-policy.yaml"))
	for prefix, want := range map[string]bool{
		asApp("argo-cd/app", ""): true,
		asApp("broken", ""):      true, // So that the error is shown, and no other tool takes over.
		asApp("operator", `[{"name":"npu-policy","string":"policy.yaml"}]`): true,
		asApp("operator", `[{"name":"values","array":["a"]}]`):              false,
		asApp("operator", ""): false,
	} {
		if got := u.Run(prefix+discover) != ""; got != want {
			t.Errorf("%s: matched is %v", prefix, got)
		}
	}
}

func TestTheHelmValuesSayWhatTheKustomizeComponentSays(t *testing.T) {
	t.Parallel()
	u := NewUser(t, "kustomize")
	u.Write("argocd.yaml", `{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: argocd-repo-server},
 spec: {template: {spec: {containers: [{name: argocd-repo-server}]}}}}`)
	u.Write("kustomization.yaml", "resources: [argocd.yaml]\ncomponents: [argo-cd/plugin]\n")
	built := u.Parse(u.Run("kustomize build ."))
	var server appsv1.Deployment
	data, err := built["Deployment//argocd-repo-server"].MarshalJSON()
	u.Must(err)
	u.Must(yaml.UnmarshalStrict(data, &server))

	var values struct {
		Configs struct {
			CMP struct{ Plugins map[string]any }
			CM  map[string]any
		}
		RepoServer struct {
			ExtraContainers []corev1.Container
			Volumes         []corev1.Volume
		}
	}
	// The chart keeps each plugin under its own key of one ConfigMap.
	pod := server.Spec.Template.Spec
	asComponent := strings.NewReplacer("subPath: npu-render.yaml", "subPath: plugin.yaml", "argocd-cmp-cm", pod.Volumes[0].ConfigMap.Name)
	u.Must(yaml.Unmarshal([]byte(asComponent.Replace(u.Read("argo-cd/helm-values.yaml"))), &values))
	if diff := cmp.Diff(pod.Containers[1:], values.RepoServer.ExtraContainers) + cmp.Diff(pod.Volumes, values.RepoServer.Volumes); diff != "" {
		t.Errorf("the sidecars differ (-component +values):\n%s", diff)
	}
	if !reflect.DeepEqual(built["ConfigMap//argocd-cm"].Object["data"], values.Configs.CM) {
		t.Error("the health rules differ")
	}
	plugin := u.Parse(u.Read("argo-cd/plugin/plugin.yaml"))["ConfigManagementPlugin//npu-render"]
	if diff := cmp.Diff(plugin.Object["spec"], values.Configs.CMP.Plugins["npu-render"]); diff != "" {
		t.Errorf("the plugins differ (-component +values):\n%s", diff)
	}
}

func TestTheHealthRuleTellsTheTruth(t *testing.T) {
	t.Parallel()
	u := NewUser(t)
	text := testtool.ReadFile(t, "testdata/daemonset-health.yaml")
	var table struct {
		Cases map[string]struct {
			Want   string
			Object any
		}
	}
	u.Must(yaml.Unmarshal([]byte(strings.ReplaceAll(text, "NOW", time.Now().UTC().Format(`"`+time.RFC3339+`"`))), &table))
	for name, c := range table.Cases {
		// Argo CD opens no more than these.
		vm := lua.NewState(lua.Options{SkipOpenLibs: true})
		for _, open := range []lua.LGFunction{lua.OpenPackage, lua.OpenBase, lua.OpenTable, lua.OpenOs} {
			vm.Pop(open(vm))
		}
		vm.SetGlobal("obj", toLua(vm, c.Object))
		u.Must(vm.DoString(u.Read("argo-cd/plugin/daemonset-health.lua")))
		if got := vm.GetField(vm.Get(-1), "status").String(); got != c.Want {
			t.Errorf("%s: got %s, want %s", name, got, c.Want)
		}
		vm.Close()
	}
}

func toLua(vm *lua.LState, value any) lua.LValue {
	switch value := value.(type) {
	case map[string]any:
		table := vm.NewTable()
		for key, item := range value {
			table.RawSetString(key, toLua(vm, item))
		}
		return table
	case float64:
		return lua.LNumber(value)
	case string:
		return lua.LString(value)
	}
	return lua.LNil
}

func TestAnObjectThatIsKeptFromPruningDoesNotLeaveTheApplicationOutOfSync(t *testing.T) {
	t.Parallel()
	u := NewUser(t)
	kept := 0
	for id, object := range u.Parse(u.Run("npu-render render argo-cd/app")) {
		marks := object.GetAnnotations()
		if !strings.Contains(marks["argocd.argoproj.io/sync-options"], "Prune=false") {
			continue
		}
		kept++
		if marks["argocd.argoproj.io/compare-options"] != "IgnoreExtraneous" {
			t.Errorf("%s has %v", id, marks)
		}
	}
	if kept == 0 {
		t.Error("nothing is kept from pruning")
	}
}
