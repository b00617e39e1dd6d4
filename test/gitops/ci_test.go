package gitops

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

// Neither service's runner can be had, so these tests follow their contracts. A job gets the
// repository's branch "change", which is to be merged into "main".

// ciJob runs a service's job in a new clone, and returns its report. A later setting wins.
type ciJob func(u *User, approved bool, settings ...string) (report string, passed bool)

// runJob runs a job's script with only the released archive to get npu-render from.
func runJob(u *User, env []string, script, reportFile string) (report string, passed bool) {
	u.t.Helper()
	runner := *u
	runner.Env = slices.Concat(u.Env, env)
	_, stderr, err := runner.shell(`PATH=${PATH#*:}; cd ~/clone` + "\n" + script)
	u.t.Log(stderr)
	return u.Run("cat " + reportFile), err == nil
}

func asEnv(variables map[string]string, fill *strings.Replacer) (env []string) {
	for name, value := range variables {
		env = append(env, name+"="+fill.Replace(value))
	}
	return env
}

func releasedArchive(u *User) (url, checksum string) {
	url, checksum, _ = strings.Cut(u.Run(`echo -n "file://$HOME/release.tar.gz $(cat ~/release.sha256)"`), " ")
	return url, checksum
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
	u.Must(yaml.Unmarshal([]byte(u.Read("ci/github-actions.yaml")), &workflow))
	steps := workflow.Jobs.Check.Steps
	u.Run(fmt.Sprintf(`git checkout -qB merged main; git merge -q --no-ff -m merge change
		rm -rf ~/clone ~/temp; mkdir ~/temp; touch ~/temp/{path,summary}
		git clone -q --depth %d "file://$PWD" ~/clone; git checkout -q change`, steps[0].With.Depth))
	url, checksum := releasedArchive(u)
	fill := strings.NewReplacer("${{ vars.NPU_RENDER_URL }}", url, "${{ vars.NPU_RENDER_SHA256 }}", checksum,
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
	u.Must(yaml.Unmarshal([]byte(u.Read("ci/gitlab-ci.yaml")), &pipeline))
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
	url, checksum := releasedArchive(u)
	env := append(asEnv(job.Variables, strings.NewReplacer()), "NPU_RENDER_URL="+url, "NPU_RENDER_SHA256="+checksum, "TMPDIR="+u.t.TempDir(),
		"CI_MERGE_REQUEST_LABELS="+labels, "CI_MERGE_REQUEST_TARGET_BRANCH_SHA=", "CI_MERGE_REQUEST_DIFF_BASE_SHA="+strings.TrimSpace(base))
	return runJob(u, append(env, settings...), strings.Join(slices.Concat(job.Before, job.Script), "\n"), "~/clone/"+job.Artifacts.Paths[0])
}

// fleetUser has a repository whose main branch holds two small clusters and their output.
func fleetUser(t *testing.T) *User {
	t.Helper()
	u := NewUser(t, "git", "curl", "sha256sum")
	for _, cluster := range []string{"east", "west"} {
		u.Write("clusters/"+cluster+"/policy.yaml", u.Read("own-volcano/policy.yaml"))
		u.Run("cd clusters/" + cluster + "; npu-render render . -o rendered")
	}
	u.Run(`git config --global user.name Test; git config --global user.email test@example.com
		git init -qb main; git add .; git commit -qm first; git checkout -qb change
		cd; mkdir top; printf '#!/bin/sh\nexec "%s" "$@"\n' "$(readlink bin/npu-render)" >top/npu-render; chmod +x top/npu-render
		tar -czf release.tar.gz top; sha256sum release.tar.gz | cut -c-64 >release.sha256`)
	return u
}

func TestTheCIJobsPublishOneReportAndFailAChangeThatTripsTheGate(t *testing.T) {
	const (
		restart  = "echo '  clusterd: {logRotate: {logLevel: debug}}' >>clusters/east/policy.yaml\n"
		render   = "npu-render render clusters/east -o clusters/east/rendered\n"
		rendered = "RENDERED=clusters/*/rendered"
	)
	cases := []struct {
		name, change, setting string
		approved, passes      bool
		reportHas             string
	}{
		{name: "a comment", change: "echo '# Ours.' >>clusters/east/policy.yaml", passes: true, reportHas: ": 2 unchanged."},
		{name: "a restart", change: restart, reportHas: "| restart |\n| `clusters/west` | unchanged |"},
		{name: "an approved restart", change: restart, approved: true, passes: true, reportHas: "- `clusterd`: new `args`"},
		{name: "a restart, rendered", change: restart + render, setting: rendered, reportHas: "| restart |\n"},
		{name: "stale output", change: restart, setting: rendered, approved: true, reportHas: ": 2 unchanged."},
		{name: "a removed cluster", change: "git rm -rq clusters/east", reportHas: "| `clusters/east` | removed |"},
		{name: "a broken policy", change: "echo '  nope: 1' >>clusters/east/policy.yaml", approved: true, reportHas: "UnknownField"},
	}
	for service, job := range map[string]ciJob{"GitHub": gitHubJob, "GitLab": gitLabJob} {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			u := fleetUser(t)
			for _, c := range cases {
				u.Run("git reset -q --hard main\n" + c.change + "\ngit commit -qam change; git commit -q --allow-empty -m later")
				if report, passed := job(u, c.approved, strings.Fields(c.setting)...); passed != c.passes || !strings.Contains(report, c.reportHas) {
					t.Errorf("%s: passed is %t, and the report should have %q:\n%s", c.name, passed, c.reportHas, report)
				}
			}
		})
	}
}
