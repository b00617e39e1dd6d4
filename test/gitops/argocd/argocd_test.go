// Package argocd runs the Argo CD overlay through Argo CD's own code: its plugin
// server, its repository server's manifest generation and its Lua machine.
// It takes minutes to compile, so it is run by "make test-argocd" and not by CI.
package argocd

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v3/cmpserver"
	"github.com/argoproj/argo-cd/v3/cmpserver/plugin"
	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/reposerver/apiclient"
	"github.com/argoproj/argo-cd/v3/reposerver/repository"
	"github.com/argoproj/argo-cd/v3/util/git"
	"github.com/argoproj/argo-cd/v3/util/lua"
	"github.com/argoproj/gitops-engine/pkg/health"
	"github.com/argoproj/gitops-engine/pkg/utils/kube"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

const overlays = "../../../overlays"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// servePlugin starts the sidecar's server, and returns a copy of the overlays.
func servePlugin(t *testing.T) (repo string) {
	sockets := must(os.MkdirTemp("", "cmp")) // Short, as a socket's path must be.
	t.Cleanup(func() { check(t, os.RemoveAll(sockets)) })
	t.Setenv(common.EnvPluginSockFilePath, sockets)
	t.Setenv(common.EnvCMPWorkDir, t.TempDir())
	config := must(plugin.ReadPluginConfig(overlays + "/argo-cd/plugin"))
	server := must(must(cmpserver.NewServer(plugin.CMPServerInitConstants{PluginConfig: *config})).CreateGRPC())
	listener := must(net.Listen("unix", config.Address()))
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)

	repo = t.TempDir()
	check(t, os.CopyFS(repo, os.DirFS(overlays)))
	return repo
}

func generate(t *testing.T, repo, path string, source *v1alpha1.ApplicationSourcePlugin) (*apiclient.ManifestResponse, error) {
	return repository.GenerateManifests(t.Context(), filepath.Join(repo, path), repo, "main", &apiclient.ManifestRequest{
		Repo:              &v1alpha1.Repository{},
		ApplicationSource: &v1alpha1.ApplicationSource{Path: path, Plugin: source},
	}, false, git.NoopCredsStore{}, resource.MustParse("0"), nil)
}

func with(name, value string) *v1alpha1.ApplicationSourcePlugin {
	return &v1alpha1.ApplicationSourcePlugin{
		Name: "npu-render", Parameters: []v1alpha1.ApplicationSourcePluginParameter{{Name: name, String_: &value}},
	}
}

func TestArgoCDGetsTheSameObjectsAsRender(t *testing.T) {
	repo := servePlugin(t)
	var app v1alpha1.Application
	check(t, yaml.UnmarshalStrict(must(exec.Command("kustomize", "build", overlays+"/argo-cd").Output()), &app))
	for name, c := range map[string]struct {
		path   string
		source *v1alpha1.ApplicationSourcePlugin
	}{
		"the Application":  {"argo-cd/" + app.Spec.Source.Path, app.Spec.Source.Plugin},
		"by discovery":     {"argo-cd/app", nil},
		"a patched policy": {"environments/production", with("npu-policy", ".")},
	} {
		response, err := generate(t, repo, c.path, c.source)
		check(t, err)
		got := must(kube.SplitYAML([]byte(strings.Join(response.Manifests, "\n"))))
		want := must(kube.SplitYAML(must(exec.Command("npu-render", "render", filepath.Join(repo, c.path)).Output())))
		if len(want) == 0 || !reflect.DeepEqual(want, got) {
			t.Errorf("%s: Argo CD's %d objects differ from render's %d", name, len(got), len(want))
		}
	}
}

func TestArgoCDDeploysWhatInitLaysOut(t *testing.T) {
	const dir, url = "my infra/npu: #1", "git@git.example.com:platform/fleet.git"
	for folder, c := range map[string]struct {
		flags       []string
		destination v1alpha1.ApplicationDestination
	}{
		".":           {nil, v1alpha1.ApplicationDestination{Server: v1alpha1.KubernetesInternalAPIServerAddr}},
		"clusters/no": {[]string{"--cluster", "no"}, v1alpha1.ApplicationDestination{Name: "no"}},
	} {
		repo := t.TempDir()
		check(t, exec.Command("npu-render", append([]string{
			"init", filepath.Join(repo, dir), "argo-cd", "--ci=none", "--path", dir, "--repo-url", url, "--branch=1.10",
		}, c.flags...)...).Run())
		var app v1alpha1.Application
		check(t, yaml.UnmarshalStrict(must(os.ReadFile(filepath.Join(repo, dir, folder, "argo-cd.yaml"))), &app))
		source := app.Spec.Source
		if isSSH, _ := git.IsSSHURL(source.RepoURL); !isSSH || source.TargetRevision != "1.10" || app.Spec.Destination != c.destination {
			t.Errorf("%s: the Application is %+v", folder, app.Spec)
		}
		response := must(generate(t, repo, source.Path, source.Plugin))
		var got []*unstructured.Unstructured
		for _, manifest := range response.Manifests {
			got = append(got, must(kube.SplitYAML([]byte(manifest)))...)
		}
		want := must(kube.SplitYAML(must(exec.Command("npu-render", "render", filepath.Join(repo, dir, folder)).Output())))
		isMissing := func(object *unstructured.Unstructured) bool {
			return !slices.ContainsFunc(got, func(other *unstructured.Unstructured) bool { return reflect.DeepEqual(object, other) })
		}
		if len(want) == 0 || len(got) != len(want) || slices.ContainsFunc(want, isMissing) {
			t.Errorf("%s: Argo CD's %d objects differ from render's %d", folder, len(got), len(want))
		}
	}
}

func TestArgoCDShowsFindingsAndLeavesOtherApplicationsAlone(t *testing.T) {
	repo := servePlugin(t)
	response, err := generate(t, repo, "ci", nil)
	if err != nil || response.SourceType != string(v1alpha1.ApplicationSourceTypeDirectory) {
		t.Errorf("a directory without a policy: got %v, %v", response, err)
	}
	if _, err := generate(t, repo, "argo-cd/app", with("strict", "true")); err == nil || !strings.Contains(err.Error(), "AgentImage") {
		t.Errorf("strict: got %v", err)
	}
	check(t, os.WriteFile(filepath.Join(repo, "argo-cd/app/npu-policy.yaml"), nil, 0o644))
	if _, err := generate(t, repo, "argo-cd/app", nil); err == nil || !strings.Contains(err.Error(), "NoPolicy") {
		t.Errorf("an empty policy: got %v", err)
	}
}

// install returns Argo CD's own installation manifests with our component applied.
func install(t *testing.T) (server appsv1.Deployment, configMaps map[string]corev1.ConfigMap) {
	source := strings.TrimSpace(string(must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/argoproj/argo-cd/v3").Output())))
	dir := t.TempDir()
	check(t, os.CopyFS(filepath.Join(dir, "plugin"), os.DirFS(overlays+"/argo-cd/plugin")))
	check(t, os.WriteFile(filepath.Join(dir, "install.yaml"), must(os.ReadFile(source+"/manifests/install.yaml")), 0o644))
	check(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"),
		[]byte("namespace: argocd\nresources: [install.yaml]\ncomponents: [plugin]\n"), 0o644))
	configMaps = map[string]corev1.ConfigMap{}
	for _, object := range must(kube.SplitYAML(must(exec.Command("kustomize", "build", dir).Output()))) {
		switch {
		case object.GetKind() == "ConfigMap":
			var configMap corev1.ConfigMap
			check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &configMap))
			configMaps[configMap.Name] = configMap
		case object.GetKind() == "Deployment" && object.GetName() == "argocd-repo-server":
			check(t, runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, &server, true))
		}
	}
	return server, configMaps
}

func TestTheSidecarFitsArgoCDsOwnManifests(t *testing.T) {
	server, configMaps := install(t)
	pod := server.Spec.Template.Spec
	if len(pod.Containers) != 2 || pod.Containers[0].Name != "argocd-repo-server" || pod.Containers[0].Image == "" {
		t.Fatalf("the containers are %v", pod.Containers)
	}
	for _, mount := range pod.Containers[1].VolumeMounts {
		i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if i < 0 {
			t.Errorf("there is no volume %s", mount.Name)
		} else if source := pod.Volumes[i].ConfigMap; source != nil && configMaps[source.Name].Data[mount.SubPath] == "" {
			t.Errorf("ConfigMap %s has no %s", source.Name, mount.SubPath)
		}
	}
}

func TestTheHealthRuleTellsTheTruthAndJudgesOtherDaemonSetsAsArgoCDDoes(t *testing.T) {
	_, configMaps := install(t)
	rule := lua.ResourceHealthOverrides{
		"apps/DaemonSet": {HealthLua: configMaps["argocd-cm"].Data["resource.customizations.health.apps_DaemonSet"]},
	}
	var table struct {
		Cases map[string]struct {
			Want   health.HealthStatusCode
			Object map[string]any
		}
	}
	text := strings.ReplaceAll(string(must(os.ReadFile("../testdata/daemonset-health.yaml"))),
		"NOW", time.Now().UTC().Format(`"`+time.RFC3339+`"`))
	check(t, yaml.Unmarshal([]byte(text), &table))
	for name, c := range table.Cases {
		c.Object["apiVersion"], c.Object["kind"] = "apps/v1", "DaemonSet"
		object := &unstructured.Unstructured{}
		check(t, object.UnmarshalJSON(must(yaml.YAMLToJSON(must(yaml.Marshal(c.Object))))))
		if got := must(health.GetResourceHealth(object, rule)); got.Status != c.Want {
			t.Errorf("%s: got %v, want %s", name, got, c.Want)
		}
		if builtIn := must(health.GetResourceHealth(object, nil)); object.GetAnnotations() == nil && builtIn.Status != c.Want {
			t.Errorf("%s: Argo CD's own rule says %v", name, builtIn)
		}
	}
}
