package initrepo

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/rendered"
)

// Report says what was written, and what is left to the user.
type Report struct {
	Written []string
	// Source says where the clusters will fetch it.
	Source string
	Steps  []Step
}

// Step is one thing to do, with the commands that do it.
type Step struct {
	Text     string
	Commands []string
}

// String is the report for a terminal.
func (r Report) String() string {
	var b strings.Builder
	b.WriteString("Wrote:\n")
	for _, name := range r.Written {
		fmt.Fprintf(&b, "  %s\n", literal.Line(name))
	}
	fmt.Fprintf(&b, "%s\n\nNext:\n", r.Source)
	for i, step := range r.Steps {
		fmt.Fprintf(&b, "  %d. %s\n", i+1, literal.Line(step.Text))
		for _, command := range step.Commands {
			fmt.Fprintf(&b, "       %s\n", command)
		}
	}
	return b.String()
}

func (l *Layout) report(ctx context.Context, files []file, policy Policy) Report {
	r := Report{Source: l.describeSource()}
	for _, f := range files {
		r.Written = append(r.Written, f.path)
	}
	for _, cluster := range l.clusters() {
		dir := l.in(folderOf(cluster), rendered.Folder) + string(filepath.Separator)
		r.Written = append(r.Written, fmt.Sprintf("%s (%s)", dir, words.Count(len(policy.Manifests), "object")))
	}
	slices.Sort(r.Written)
	r.Steps = l.policySteps(policy)
	if l.PolicyFile != "" {
		r.Steps = append(r.Steps, Step{Text: `If MindCluster or the operator runs there, finish "kubectl npu adopt" before the first sync.`})
	}
	r.Steps = slices.Concat(r.Steps, l.commitSteps(ctx, files, policy.Manifests), l.deploySteps(), []Step{l.waitStep()})
	return r
}

func (l *Layout) describeSource() string {
	switch {
	case l.GitOps == ArgoCD:
		return fmt.Sprintf("Argo CD will follow the branch %s of %s.", l.Branch, l.URL)
	case l.FluxSource != "":
		return fmt.Sprintf("Flux will follow its GitRepository %s.", l.FluxSource)
	}
	return fmt.Sprintf("Flux will follow the branch %s of %s.", l.Branch, l.URL)
}

// policySteps are what to do with the policy before it is committed.
func (l *Layout) policySteps(policy Policy) []Step {
	var files []string
	for _, cluster := range l.clusters() {
		files = append(files, l.policyOf(cluster))
	}
	where := words.Some(slices.Compact(files))
	read := "Read " + where
	if len(l.Clusters) > 0 && !l.standsAlone() {
		read += ", and put what differs in each " + patchName
	}
	steps := []Step{{read + ". After any change, render again:", []string{"npu-render render " + argument(l.in()) + " --write"}}}
	hasJob := l.CI != NoCI || l.grows
	if hasJob && len(policy.Warnings) > 0 {
		steps = append(steps, Step{Text: fmt.Sprintf("A warning fails the CI job. Mend those above, or add %s to spec.ignoreWarnings in %s.",
			strings.Join(policy.Warnings, ", "), where)})
	}
	return steps
}

func (l *Layout) commitSteps(ctx context.Context, files []file, manifests []rendered.File) []Step {
	var steps []Step
	add := "git add " + argument(l.in())
	switch l.CI {
	case GitHub:
		add += " " + argument(l.atTop(gitHubWorkflow))
	case GitLab:
		pipeline := l.atTop(gitLabPipeline)
		add += " " + argument(l.atTop(gitLabJob)) + " " + argument(pipeline)
		if !slices.ContainsFunc(files, func(f file) bool { return f.path == pipeline }) {
			steps = append(steps, Step{Text: fmt.Sprintf(`Add "- local: %s" under "include:" in %s.`, gitLabJob, pipeline)})
		}
	}
	if ignored := l.checkout.ignored(ctx, l.renderedPaths(manifests)); len(ignored) > 0 {
		steps = append(steps, Step{Text: "Change .gitignore, which keeps these out of a commit: " + words.Some(ignored) + "."})
	}
	return append(steps, Step{"Commit and push:", []string{add, `git commit -m "Add the NPU stack"`, "git push"}})
}

// renderedPaths lists the rendered folders' files, from the top of the repository.
func (l *Layout) renderedPaths(manifests []rendered.File) []string {
	var paths []string
	for _, cluster := range l.clusters() {
		dir := path.Join(l.checkout.path, folderOf(cluster), rendered.Folder)
		paths = append(paths, path.Join(dir, rendered.LockName))
		for _, manifest := range manifests {
			paths = append(paths, path.Join(dir, manifest.Path))
		}
	}
	return paths
}

func (l *Layout) deploySteps() []Step {
	var access Step
	apply := Step{Text: "Hand it to Flux:"}
	switch {
	case l.GitOps == ArgoCD:
		access.Text = `If the repository is private, give Argo CD its login with "argocd repo add".`
		apply.Text = "Hand it to Argo CD:"
		if len(l.Clusters) > 0 {
			apply.Text = `Hand it to Argo CD, which must know each cluster by its name here ("argocd cluster add --name"):`
		}
	case l.needsKey():
		access.Text = "Make a key for Flux, and add the one that this prints to the repository as a deploy key:"
		for _, cluster := range l.clusters() {
			access.Commands = append(access.Commands, "flux create secret git "+ourName+" --url "+argument(l.URL)+contextOf(cluster))
		}
	case l.FluxSource == "":
		access.Text = `If the repository is private, name a Secret from "flux create secret git" as the GitRepository's secretRef.`
	}
	for _, cluster := range l.clusters() {
		command := "kubectl apply -f " + argument(l.gitOpsFile(cluster))
		if l.GitOps == Flux {
			command += contextOf(cluster)
		}
		apply.Commands = append(apply.Commands, command)
	}
	if access.Text == "" {
		return []Step{apply}
	}
	return []Step{access, apply}
}

func (l *Layout) waitStep() Step {
	step := Step{Text: "Wait until the nodes are ready:"}
	for _, cluster := range l.clusters() {
		step.Commands = append(step.Commands, "kubectl npu wait --timeout 30m --policy "+argument(l.in(folderOf(cluster)))+contextOf(cluster))
	}
	return step
}

// contextOf takes a cluster's name for that of its context, so that no command goes to whichever cluster is current.
func contextOf(cluster string) string {
	if cluster == "" {
		return ""
	}
	return " --context " + cluster
}

// argument writes text so that a shell passes it on as it is, and no program takes it for a flag.
func argument(text string) string {
	if strings.HasPrefix(text, "-") {
		text = "./" + text
	}
	quoted, _ := syntax.Quote(text, syntax.LangBash) // Only a NUL cannot be quoted, and no path holds one.
	return quoted
}
