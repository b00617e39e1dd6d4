package gitops

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Neither service's runner runs here, so these tests follow their contracts. A job gets the
// repository's branch "change", which is to be merged into "main".

// ciJob runs a service's job in a new clone, and returns its report. A later setting wins.
type ciJob func(u *User, approved bool, settings ...string) (report string, passed bool)

// runJob runs a job's script with only the registry to get npu-render from.
func runJob(u *User, env []string, script, reportFile string) (report string, passed bool) {
	u.t.Helper()
	runner := *u
	runner.Env = slices.Concat(u.Env, env)
	_, stderr, err := runner.shell(`PATH=${PATH#*:}; cd ~/clone` + "\n" + script)
	u.t.Log(stderr)
	return u.Run("touch " + reportFile + "; cat " + reportFile), err == nil
}

func asEnv(variables map[string]string, fill *strings.Replacer) (env []string) {
	for name, value := range variables {
		env = append(env, name+"="+fill.Replace(value))
	}
	return env
}

// gitHubJob checks out the merge commit. Each step is a script of its own, and what
// one appends to $GITHUB_PATH joins the PATH of the next.
func gitHubJob(u *User, approved bool, settings ...string) (string, bool) {
	var workflow struct {
		Env  map[string]string
		Jobs struct {
			Check struct {
				Steps []struct {
					Run  string
					Env  map[string]string
					With struct {
						Depth int `json:"fetch-depth"`
					}
				}
			}
		}
	}
	u.Must(yaml.Unmarshal([]byte(u.Read(".github/workflows/npu.yaml")), &workflow))
	steps := workflow.Jobs.Check.Steps
	u.Run(fmt.Sprintf(`git checkout -qB merged main; git merge -q --no-ff -m merge change
		rm -rf ~/clone ~/temp; mkdir ~/temp; touch ~/temp/{path,summary}
		git clone -q --depth %d "file://$PWD" ~/clone; git checkout -q change`, steps[0].With.Depth))
	fill := strings.NewReplacer("${{ secrets.NPU_REGISTRY_USER }}", registryUser, "${{ secrets.NPU_REGISTRY_PASSWORD }}", registryPassword,
		"${{ contains(github.event.pull_request.labels.*.name, 'npu-approved') }}", fmt.Sprint(approved))
	env := asEnv(workflow.Env, fill)
	script := "export RUNNER_TEMP=~/temp GITHUB_PATH=~/temp/path GITHUB_STEP_SUMMARY=~/temp/summary\n"
	for _, step := range steps[1:] {
		env = append(env, asEnv(step.Env, fill)...)
		script += "(\n" + step.Run + ")\nPATH=$(cat ~/temp/path):$PATH\n"
	}
	return runJob(u, append(env, settings...), script, "~/temp/summary")
}

// gitLabJob checks out the branch itself, and runs all scripts in one shell.
func gitLabJob(u *User, approved bool, settings ...string) (string, bool) {
	var pipeline struct {
		NPU struct {
			Variables map[string]string
			Before    []string `json:"before_script"`
			Script    []string
			Artifacts struct{ Paths []string }
		}
	}
	u.Must(yaml.Unmarshal([]byte(u.Read(".gitlab/npu.yaml")), &pipeline))
	job := pipeline.NPU
	clone := "git clone -q "
	if job.Variables["GIT_DEPTH"] != "0" {
		clone += "--depth 1 "
	}
	base := u.Run(`rm -rf ~/clone; ` + clone + `"file://$PWD" ~/clone; git merge-base main change`)
	labels := "not-npu-approved,team"
	if approved {
		labels += ",npu-approved"
	}
	env := append(asEnv(job.Variables, strings.NewReplacer()), "TMPDIR="+u.t.TempDir(),
		"NPU_REGISTRY_USER="+registryUser, "NPU_REGISTRY_PASSWORD="+registryPassword,
		"CI_MERGE_REQUEST_LABELS="+labels, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA=", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+strings.TrimSpace(base))
	script := "CI_PROJECT_DIR=$PWD\n" + strings.Join(slices.Concat(job.Before, job.Script), "\n")
	return runJob(u, append(env, settings...), script, "~/clone/"+job.Artifacts.Paths[0])
}

// awkwardDirectory is where the clusters are, as a shell takes it.
const awkwardDirectory = `'-infra/昇腾: #1 "a" [b]*'`

// ciUser has a repository that init laid out, on its main branch. The script edit runs before the commit.
func ciUser(t *testing.T, flags, edit string) *User {
	t.Helper()
	u := NewReleaseUser(t, "skopeo", "actionlint")
	u.Run(`git commit -q --allow-empty -m empty
		npu-render init --ci-image ` + serveRenderer(u) + " " + flags + ` flux
		(` + edit + `)
		git add .; git commit -qm first; git checkout -qb change`)
	return u
}

var ciJobs = map[string]ciJob{"github": gitHubJob, "gitlab": gitLabJob}

func TestTheCIJobsPublishOneReportAndFailAChangeThatTripsTheGate(t *testing.T) {
	const (
		restart     = "echo 'spec: {clusterd: {logRotate: {logLevel: debug}}}' >>clusters/east/patch.yaml\n"
		render      = "npu-render render clusters/east -o clusters/east/rendered\n"
		notRendered = "RENDERED="
	)
	cases := []struct {
		name, change, setting string
		approved, passes      bool
		reportHas             string
	}{
		{name: "a comment", change: "echo '# Ours.' >>base/policy.yaml", passes: true, reportHas: ": 2 unchanged."},
		{name: "a restart", change: restart + render, reportHas: "| restart |\n| `clusters/west/rendered` | unchanged |"},
		{name: "an approved restart", change: restart + render, approved: true, passes: true, reportHas: "- `clusterd`: new `args`"},
		{name: "a restart, with no output", change: restart, setting: notRendered, reportHas: "| restart |\n| `clusters/west` | unchanged |"},
		{name: "stale output", change: restart, approved: true, reportHas: "is stale, so this report leaves changes out."},
		{name: "a cluster that was never rendered", change: "cp -R clusters/east clusters/north; rm -r clusters/north/rendered", approved: true},
		{name: "another cluster", change: "cp -R clusters/east clusters/north", reportHas: "| `clusters/north/rendered` | added |"},
		{name: "a refusal", change: "rm -r clusters/west", reportHas: "give the request the label npu-approved"},
		{name: "a removed cluster", change: "rm -r clusters/east", reportHas: "| `clusters/east/rendered` | removed |"},
		{name: "a broken policy", change: "echo '  nope: 1' >>base/policy.yaml", setting: notRendered, approved: true, reportHas: "UnknownField"},
	}
	for service, job := range ciJobs {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			// A stack without Volcano is much smaller, and so quicker.
			u := ciUser(t, "--cluster east,west --ci "+service+" -- "+awkwardDirectory, "cd ./"+awkwardDirectory+
				"; cp '"+testtool.Root(t, "overlays/own-volcano/policy.yaml")+"' base; npu-render render . --write")
			for _, c := range cases {
				u.Run("git reset -q --hard main; cd ./" + awkwardDirectory + "\n" + c.change +
					"\ngit add -A; git commit -qm change; git commit -q --allow-empty -m later")
				if report, passed := job(u, c.approved, strings.Fields(c.setting)...); passed != c.passes || !strings.Contains(report, c.reportHas) {
					t.Errorf("%s: passed is %t, and the report should have %q:\n%s", c.name, passed, c.reportHas, report)
				}
			}
			if service == "github" {
				u.Run("actionlint >&2")
			}
		})
	}
}

func TestWhatInitWritesPassesItsOwnJobWithNoLabel(t *testing.T) {
	for service, job := range ciJobs {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			u := ciUser(t, "npu --kubernetes-version 1.34 --ci "+service, ":")
			u.Run("git branch -f main main^")
			if report, passed := job(u, false); !passed || !strings.Contains(report, "added") {
				t.Errorf("passed is %t, and the report is:\n%s", passed, report)
			}
			if report, passed := job(u, true, "NPU_REGISTRY_USER=nobody"); passed || report != "" {
				t.Errorf("with a wrong login, passed is %t, and the report is:\n%s", passed, report)
			}
			if service == "github" {
				u.Run("actionlint >&2")
			}
		})
	}
}
