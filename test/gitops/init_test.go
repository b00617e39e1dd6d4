package gitops

import (
	"regexp"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// holds checks fields of the objects in a file. A key is a kind and a path, with dots between.
func (u *User) holds(file string, want map[string]string) {
	u.t.Helper()
	objects := u.Parse(u.Read(file))
	for key, value := range want {
		kind, path, _ := strings.Cut(key, ".")
		got := ""
		for _, object := range objects {
			if object.GetKind() == kind {
				got, _, _ = unstructured.NestedString(object.Object, strings.Split(path, ".")...)
			}
		}
		if got != value {
			u.t.Errorf("%s: %s is %q, want %q", file, key, got, value)
		}
	}
}

func TestTheStepsThatInitPrintsPushFoldersThatBuildToWhatThePoliciesRender(t *testing.T) {
	const dir = `sub/-it's: #1 昇腾`
	for flags, folders := range map[string][]string{
		"flux": {"."},
		"argo-cd --ci gitlab --cluster no --cluster 123": {"clusters/no", "clusters/123"},
	} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			u := NewReleaseUser(t, "kustomize")
			printed := u.Run(`mkdir sub; cd sub; npu-render init "./-it's: #1 昇腾" ` + flags + " 2>&1")
			if strings.Contains(printed, "warning") || !strings.Contains(printed, "the branch main of "+RemoteURL) {
				t.Errorf("init printed:\n%s", printed)
			}
			commands := strings.Join(regexp.MustCompile(`(?m)^ {7}.*\n`).FindAllString(printed, -1), "")
			// There is no cluster, so this kubectl only looks for the file.
			ran := u.Run(`kubectl() { [[ $1 == npu || -f $3 ]]; }; cd sub` + "\n" + commands)
			if strings.Count(ran, "0 created, 0 updated, 0 removed") != len(folders) || u.Run("git status --porcelain") != "" {
				t.Errorf("the output was not current, or not all is committed:\n%s%s", ran, u.Run("git status"))
			}
			u.Run("git clone -q ~/remote ~/clone")
			for _, folder := range folders {
				inClone := `~/"clone/` + dir + "/" + folder + `"`
				u.SameAsRender("--strict "+inClone, u.Parse(u.Run("kustomize build "+inClone+"/rendered")))
				if rendered := dir + "/" + folder + "/rendered"; folder == "." {
					u.holds(dir+"/flux.yaml", map[string]string{"Kustomization.spec.path": "./" + dir + "/rendered"})
				} else {
					u.holds(dir+"/"+folder+"/argo-cd.yaml", map[string]string{
						"Application.spec.source.path": rendered, "Application.spec.destination.server": "",
						"Application.spec.destination.name": strings.TrimPrefix(folder, "clusters/"),
					})
				}
			}
		})
	}
}

func TestInitTakesTheSourceFromGitUnlessAFlagGivesIt(t *testing.T) {
	const (
		url, branch, key = "GitRepository.spec.url", "GitRepository.spec.ref.branch", "GitRepository.spec.secretRef.name"
		source, path     = "Kustomization.spec.sourceRef.name", "Kustomization.spec.path"
		remote           = "git remote set-url origin "
		bootstrap        = "mkdir -p clusters/a/flux-system; touch clusters/a/flux-system/gotk-sync.yaml; git add ."
	)
	type fields = map[string]string
	for name, c := range map[string]struct {
		before, flags string
		want          fields
	}{
		"a new clone":   {want: fields{url: RemoteURL, branch: "main", path: "./npu/rendered", source: "npu", key: ""}},
		"a token":       {before: remote + "https://ann:secret@git.example.com/a.git", want: fields{url: "https://git.example.com/a.git"}},
		"short for SSH": {before: remote + "git@git.example.com:a/b.git", want: fields{url: "ssh://git@git.example.com/a/b.git", key: "npu"}},
		"another remote": {
			before: "git remote add up https://up.example.com/a; git config branch.main.remote up", want: fields{url: "https://up.example.com/a"},
		},
		"the only remote":      {before: "git remote rename origin mine", want: fields{url: RemoteURL}},
		"a number as a branch": {before: "git checkout -qb 1.10", want: fields{branch: "1.10"}},
		"a branch for the work": {
			before: "git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/release/yes; git checkout -qb add-npu",
			want:   fields{branch: "release/yes"},
		},
		"a branch for the work, in a clone that was empty": {
			before: "git commit -q --allow-empty -m first; git checkout -qb add-npu", want: fields{branch: "main"},
		},
		"through a link": {before: `mkdir -p a/b; ln -s a/b npu`, want: fields{path: "./a/b/rendered"}},
		"flags": {
			flags: "--repo-url ssh://git@git.example.com:2222/b --branch on --path ./x/y/",
			want:  fields{url: "ssh://git@git.example.com:2222/b", branch: "on", path: "./x/y/rendered"},
		},
		"flags and no Git": {
			before: "rm -rf .git", flags: "--repo-url " + RemoteURL + " --branch main --path npu",
			want: fields{url: RemoteURL, path: "./npu/rendered"},
		},
		"a bootstrapped Flux": {before: bootstrap, want: fields{source: "flux-system", url: ""}},
		"a named source":      {before: "git remote remove origin", flags: "--flux-source fleet", want: fields{source: "fleet", url: ""}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := NewReleaseUser(t)
			printed := u.Run(c.before + "\nnpu-render init npu flux " + c.flags)
			u.holds("npu/flux.yaml", c.want)
			if strings.Contains(printed, "secret@") || !strings.Contains(u.Read(".github/workflows/npu.yaml"), testtool.RendererImage) {
				t.Errorf("a password is printed, or the CI job lacks the release's image:\n%s", printed)
			}
		})
	}
}

func TestInitLeavesNoMarkWhenItRefusesOrFails(t *testing.T) {
	t.Parallel()
	u := NewReleaseUser(t)
	const flux, own = "npu-render init npu flux", "npu-render init >p.yaml"
	for _, c := range []struct {
		before, command string
		status          int
		want            string
	}{
		{"", "npu-render init npu", 2, "init DIR flux, or init DIR argo-cd"},
		{"", "npu-render init flux npu", 2, "init DIR flux, or init DIR argo-cd"},
		{"", "npu-render init --cluster a", 2, "--cluster needs DIR"},
		{"", flux + " --kubernetes-version 1.22", 2, "the CI job would fail"},
		{"", "npu-render init '' flux", 2, "DIR must be a directory"},
		{"", flux + " --cluster a,../b", 2, `--cluster "../b"`},
		{"", flux + " --cluster " + strings.Repeat("a", 60), 2, "at most 59"},
		{"", flux + " --cluster a,a", 2, "given twice"},
		{"", flux + " --release 9", 2, "not a known release"},
		{"", flux + " --ci-image registry.example.com/npu-render:v1", 2, "digest"},
		{"", flux + " --path ../a", 2, "must lead down"},
		{"", flux + " --branch 'a b'", 2, "cannot be the name of a branch"},
		{"", "npu-render init npu argo-cd --flux-source a", 2, "is for flux"},
		{"", `npu-render init '${{ github.token }}' flux`, 2, "has a $"},
		{"", `npu-render init $'a\nb' flux`, 2, "unprintable"},
		{"", `npu-render init $'caf\xe9' flux`, 2, "unprintable"},
		{"", "GIT_DIR=none " + flux, 2, "in no Git checkout"},
		{"", "GIT_DIR=none " + flux + " --path npu --branch main", 2, "give --repo-url"},
		{"", "GIT_DIR=none " + flux + " --path other", 2, "does not end in --path other"},
		{"", flux + " --repo-url ~/remote", 2, "not one that a cluster can fetch"},
		{"", testtool.Program(t, "npu-render") + " init npu flux", 2, "does not know its own image"},
		{"touch npu", flux, 1, "npu is not a directory"},
		{"mkdir npu; echo mine >npu/policy.yaml", flux, 1, "in the way:\n  npu/policy.yaml\n"},
		{"mkdir npu; ln -s gone npu/flux.yaml", flux, 1, "npu/flux.yaml"},
		{"mkdir npu; touch npu/kustomization.yaml", flux, 1, "npu/kustomization.yaml"},
		{"mkdir -p npu/clusters/mine", flux + " --cluster a", 1, "npu/clusters\n"},
		{"mkdir -p .github/workflows; touch .github/workflows/npu.yaml", flux, 1, "--ci none"},
		{"mkdir flux-system; touch flux-system/gotk-sync.yaml", flux, 1, "is applied by Flux"},
		{"touch .github", flux, 1, "nothing was written"},
		// No file may grow past 8 KiB, as on a disk that fills once the small files are written.
		{"", "trap '' XFSZ; ulimit -f 8; npu-render init a/b flux --cluster a,b", 1, "file too large"},
		{flux + " --cluster a", flux + " --cluster b,a", 1, "in the way:\n  npu/clusters/a\n"},
		{flux + " --cluster a", flux + " --cluster b --chip 310P", 2, "--chip is for a new policy"},
		{flux + " --cluster a", flux, 2, "give --cluster NAME"},
		{"", "npu-render init --policy p.yaml", 2, "--policy needs DIR"},
		{"", flux + " --policy ''", 2, "--policy needs a file"},
		{"", flux + " --policy .", 2, "is a directory"},
		{"", flux + " --policy p.yaml", 1, "p.yaml: no such file"},
		{"touch p.yaml", flux + " --policy p.yaml", 1, "the input is empty"},
		{own, flux + " --policy p.yaml --chip 310P", 2, "--chip is for a new policy"},
		{own + "; echo '  nope: 1' >>p.yaml", flux + " --policy p.yaml", 1, "error UnknownField"},
		{own + "; sed -i '/^metadata:/,+1d' p.yaml", flux + " --policy p.yaml --cluster a", 1, "p.yaml cannot be the base of several clusters"},
		{own + "; mkdir npu; cp p.yaml npu/policy.yaml", flux + " --policy p.yaml", 1, "in the way:\n  npu/policy.yaml\n"},
		{"git commit -q --allow-empty -m a; git checkout -q --detach; git branch -D main", flux, 2, "Git knows no branch"},
		{"git remote remove origin", flux, 2, "Git knows no remote"},
	} {
		u.Run("git clean -qfd\n" + c.before)
		before := u.snapshot(".")
		u.Fails(c.status, c.command, c.want)
		if after := u.snapshot("."); after != before {
			t.Errorf("%s changed\n%s\nto\n%s", c.command, before, after)
		}
	}
}

func TestInitWritesGitLabsJobForARepositoryThatIsThere(t *testing.T) {
	t.Parallel()
	NewReleaseUser(t).Run(`git remote set-url origin git@gitlab.example.com:a/b.git
		npu-render init npu flux; test -f .gitlab/npu.yaml; test -f .gitlab-ci.yml; test ! -e .github`)
}

func TestInitAddsAClusterFromTheBaseAsItIsNow(t *testing.T) {
	t.Parallel()
	u := NewReleaseUser(t)
	u.Run(`npu-render init . flux --cluster east; echo '  clusterd: {managed: false}' >>base/policy.yaml
		git add .; git commit -qm first; npu-render init . flux --cluster west
		npu-render render clusters/west -o clusters/west/rendered --check; test ! -e clusters/west/rendered/clusterd`)
	if changed := u.Run("git status --porcelain"); changed != "?? clusters/west/\n" {
		t.Errorf("Git says:\n%s", changed)
	}
}

func TestInitSaysWhatItCannotDoItself(t *testing.T) {
	t.Parallel()
	u := NewReleaseUser(t)
	u.Write(".gitlab-ci.yml", "mine: {script: [make]}\n")
	u.Write(".gitignore", "*.lock\n")
	testtool.Contains(t, u.Run("npu-render init npu flux"),
		`Add "- local: .gitlab/npu.yaml"`, "keeps these out of a commit: npu/rendered/npu-render.lock.")
	if pipeline := u.Read(".gitlab-ci.yml"); pipeline != "mine: {script: [make]}\n" {
		t.Errorf("the pipeline became %q", pipeline)
	}
}

// ownPolicy leaves out what init's own policy sets, has another name, and has a version that kustomize would respell.
const ownPolicy = `# 昇腾 in room 2.
apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata: {name: "2"}
spec:
  volcano: {flavor: external} # Another team's.
  driver: {version: 24.10}
`

func TestInitLaysOutAPolicyThatTheUserHasHoweverItWasSaved(t *testing.T) {
	const asOnWindows = `{ printf '\357\273\277'; sed 's/$/\r/' ~/own.yaml; }`
	for name, c := range map[string]struct{ script, policy, folder string }{
		"a mark and CRLF": {asOnWindows + " >p.yaml; npu-render init npu flux --policy p.yaml", "npu/policy.yaml", "npu"},
		"from PowerShell": {asOnWindows + " | iconv -f UTF-8 -t UTF-16LE | npu-render init npu flux --policy -", "npu/policy.yaml", "npu"},
		"in its place":    {"cp ~/own.yaml policy.yaml; npu-render init . argo-cd --policy policy.yaml", "policy.yaml", "."},
		"as a base":       {"npu-render init npu flux --policy ~/own.yaml --cluster a,b", "npu/base/policy.yaml", "npu/clusters/b"},
		"beside a base": {
			"npu-render init npu flux --cluster a; npu-render init npu flux --cluster b --policy ~/own.yaml",
			"npu/clusters/b/policy.yaml", "npu/clusters/b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := NewReleaseUser(t)
			u.Write("../own.yaml", ownPolicy)
			testtool.Contains(t, u.Run(c.script), "Read "+c.policy, "to spec.ignoreWarnings in "+c.policy, "kubectl npu adopt")
			testtool.Equal(t, c.policy, u.Read(c.policy), ownPolicy)
			u.Run("npu-render render " + c.folder + " --check; npu-render render ~/own.yaml -o " + c.folder + "/rendered --check")
		})
	}
}
