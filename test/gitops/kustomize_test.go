package gitops

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

const (
	build     = "kustomize build --enable-alpha-plugins "
	buildExec = build + "--enable-exec "
	guardSays = "no resource matches strategic merge patch"

	// awkward continues the driver section of an overlay's policy with values that
	// hosts like to change: bare numbers in text fields, words that YAML 1.1 takes
	// for truth values, a date, dollar signs and a multi-line text.
	awkward = `    env:
    - {name: MODE, value: 0755}
    - {name: FIRMWARE, value: 24.10}
    - {name: SINCE, value: 2026-01-31}
    - {name: ANSWER, value: "no"}
    - {name: SCRIPT, value: "echo ${HOME} $$ 昇腾\n\tdone \n"}
  exporter:
    managed: yes
`
)

func TestKustomizeGivesTheSameObjectsInEveryMode(t *testing.T) {
	for name, c := range map[string]struct{ overlay, command string }{
		"plugin directory":  {"kustomize", build},
		"kubectl kustomize": {"kustomize", "kubectl kustomize --enable-alpha-plugins "},
		"exec function":     {"kustomize-exec", buildExec},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := NewUser(t, "kustomize", "kubectl")
			u.Append(c.overlay+"/policy.yaml", awkward)
			u.Run("npu-render install-plugin")
			u.SameAsRender(c.overlay+"/policy.yaml", u.Parse(u.Run(c.command+c.overlay)))
		})
	}
}

func TestAsATransformerItAddsTheStackAndKeepsOtherObjects(t *testing.T) {
	for name, script := range map[string]string{
		"exec function":    buildExec + "kustomize-transformer",
		"plugin directory": "npu-render install-plugin >&2; cp kustomize/policy.yaml kustomize-transformer; " + build + "kustomize-transformer",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := NewUser(t, "kustomize")
			got := u.Parse(u.Run(script))
			const queue = "Queue//research"
			if want := u.Parse(u.Read("kustomize-transformer/queue.yaml"))[queue]; !reflect.DeepEqual(want, got[queue]) {
				t.Errorf("the user's object became %v", got[queue])
			}
			delete(got, queue)
			u.SameAsRender("kustomize-transformer/policy.yaml", got)
		})
	}
}

// There is no container engine here. This docker checks how kustomize calls it,
// and runs the program as the image would: elsewhere, and with no environment.
// The tests in internal/tools/release run the real image's entry point.
func installDocker(u *User) {
	u.standIn("docker", `#!/bin/bash
[[ $* == run*"--network none --user nobody"*" localhost/npu-render:dev" ]] || { echo "unexpected: docker $*" >&2; exit 125; }
cd / && exec env -i "$(command -v npu-render)"
`)
}

func TestAContainerFunctionGivesTheSameObjectsOrRefusesARespeltValue(t *testing.T) {
	t.Parallel()
	u := NewUser(t, "kustomize")
	installDocker(u)
	u.SameAsRender("kustomize-container/policy.yaml", u.Parse(u.Run(build+"kustomize-container")))
	u.Append("kustomize-container/policy.yaml", awkward)
	u.Fails(1, build+"kustomize-container", "in quotes", "spec.driver.env[0].value: 493",
		"spec.driver.env[1].value: 24.1", "spec.driver.env[2].value")
}

func TestAForgottenFlagFailsTheBuild(t *testing.T) {
	t.Parallel()
	u := NewUser(t, "kustomize", "kubectl")
	u.Fails(1, build+"kustomize", "failed to load generator") // The plugin is not installed.
	u.Run("npu-render install-plugin")
	for _, overlay := range []string{"kustomize-exec", "kustomize-transformer"} {
		u.Fails(1, build+overlay, guardSays)
		u.Fails(1, "kubectl kustomize --enable-alpha-plugins "+overlay, "npu-agent")
	}
	for _, overlay := range []string{"kustomize", "kustomize-exec", "kustomize-transformer", "kustomize-container", "environments/kustomize"} {
		u.Fails(1, "kustomize build "+overlay, "external plugins disabled")
	}
}

func TestAFindingUnderKustomizeNamesTheLineOfTheUsersFile(t *testing.T) {
	t.Parallel()
	u := NewUser(t, "kustomize")
	u.Run("npu-render install-plugin")
	for _, overlay := range []string{"kustomize", "kustomize-exec", "kustomize-transformer"} {
		file := overlay + "/policy.yaml"
		u.Append(file, "  # A comment, which kustomize drops.\n  clusterd: {managd: false}\n")
		u.Fails(1, buildExec+overlay, fmt.Sprintf("%s:%d:14: error UnknownField: spec.clusterd.managd", file, strings.Count(u.Read(file), "\n")))
	}
}

func TestEnvironmentsPatchOneBasePolicy(t *testing.T) {
	t.Parallel()
	u := NewUser(t, "kustomize")
	u.Append("environments/base/policy.yaml", awkward)
	base := u.Read("environments/base/policy.yaml")
	u.Write("staging.yaml", base+"  devicePlugin: {logRotate: {logLevel: debug}}\n")
	u.Write("production.yaml", base+"  images: {pullSecrets: [regcred]}\n  agent: {gate: continuous}\n")

	// With an empty PATH, no other program can be involved.
	u.SameAsRender("staging.yaml", u.Parse(u.Run(`PATH= ~/bin/npu-render render environments/staging`)))
	u.SameAsRender("production.yaml", u.Parse(u.Run(`cd environments/production; PATH= ~/bin/npu-render render .`)))
	u.Run("npu-render install-plugin")
	u.SameAsRender("production.yaml", u.Parse(u.Run(build+"environments/kustomize")))

	u.Fails(1, "npu-render render environments/kustomize", "runs no plugins")
	u.Write("environments/staging/kustomization.yaml", "resources: [http://127.0.0.1:1/org/repo//base]")
	u.Fails(1, "npu-render render environments/staging", "is remote")
}

func TestAPatchedDirectoryWorksAsAnExecFunctionToo(t *testing.T) {
	t.Parallel()
	u := NewUser(t, "kustomize")
	u.Write("environments/base/policy.yaml", u.Read("kustomize-exec/policy.yaml")+awkward)
	u.SameAsRender("environments/production", u.Parse(u.Run(buildExec+"environments/kustomize")))
}
