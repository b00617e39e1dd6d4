package initrepo

import (
	"path"
	"path/filepath"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/rendered"
	"github.com/npu-render/npu-render/overlays"
)

const (
	kustomizationName = "kustomization.yaml"
	patchName         = "patch.yaml"
	// ourName is that of the GitOps objects, and of the Secret that lets Flux read the repository.
	ourName = "npu"

	gitHubWorkflow = ".github/workflows/npu.yaml"
	gitLabJob      = ".gitlab/npu.yaml"
	gitLabPipeline = ".gitlab-ci.yml"
)

// file is one to write. Its path is as the user would write it.
type file struct{ path, text string }

// files lists all but the rendered folders.
func (l *Layout) files(policy Policy) []file {
	var files []file
	if len(l.Clusters) > 0 && !l.grows {
		files = []file{
			{l.in(policyfile.BaseFolder, policyName), policy.Text},
			{l.in(policyfile.BaseFolder, kustomizationName), overlays.BaseKustomization},
		}
	}
	for _, cluster := range l.clusters() {
		files = append(files, l.policyFiles(cluster, policy)...)
		files = append(files, file{l.gitOpsFile(cluster), l.gitOpsObjects(cluster)})
	}
	return append(files, l.ciFiles()...)
}

// policyFiles lists the files that give a cluster's folder its policy.
func (l *Layout) policyFiles(cluster string, policy Policy) []file {
	switch {
	case l.isInPlace():
		return nil
	case cluster == "" || l.standsAlone():
		return []file{{l.policyOf(cluster), policy.Text}}
	}
	kustomization := fill(overlays.ClusterKustomization,
		set("../../"+policyfile.BaseFolder, "resources", "0"), set(patchName, "patches", "0", "path"))
	return []file{{l.in(folderOf(cluster), kustomizationName), kustomization}, {l.in(folderOf(cluster), patchName), emptyPatch(policy.Name)}}
}

func (l *Layout) gitOpsFile(cluster string) string { return l.in(folderOf(cluster), l.GitOps+".yaml") }

func (l *Layout) gitOpsObjects(cluster string) string {
	output := path.Join(l.Path, folderOf(cluster), rendered.Folder)
	if l.GitOps == ArgoCD {
		return l.application(cluster, output)
	}
	kustomization := func(source string) string {
		return fill(overlays.FluxKustomization, set("./"+output, "spec", "path"), set(source, "spec", "sourceRef", "name"))
	}
	if l.FluxSource != "" {
		return kustomization(l.FluxSource)
	}
	edits := []yaml.Filter{set(l.URL, "spec", "url"), set(l.Branch, "spec", "ref", "branch")}
	if l.needsKey() {
		edits = append(edits, set(ourName, "spec", "secretRef", "name"))
	}
	return fill(overlays.FluxRepository, edits...) + "---\n" + kustomization(ourName)
}

func applicationName(cluster string) string {
	if cluster == "" {
		return ourName
	}
	return ourName + "-" + cluster
}

// application deploys the only cluster to the one that Argo CD runs in, and any other to the cluster of its name.
func (l *Layout) application(cluster, output string) string {
	edits := []yaml.Filter{
		set(applicationName(cluster), "metadata", "name"), set(l.URL, "spec", "source", "repoURL"),
		set(l.Branch, "spec", "source", "targetRevision"), set(output, "spec", "source", "path"),
	}
	if cluster != "" {
		edits = append(edits,
			set(cluster, "spec", "destination", "name"), yaml.Tee(yaml.Lookup("spec", "destination"), yaml.Clear("server")))
	}
	return fill(overlays.ArgoApplication, edits...)
}

func (l *Layout) ciFiles() []file {
	policies := "."
	if len(l.Clusters) > 0 {
		policies = policyfile.ClustersFolder + "/*/"
	}
	settings := func(at ...string) yaml.Filter {
		return yaml.Tee(yaml.Lookup(at...), set(l.CIImage, "NPU_RENDER_IMAGE"), set(l.checkout.path, "DIRECTORY"), set(policies, "POLICIES"))
	}
	switch l.CI {
	case GitHub:
		return []file{{l.atTop(gitHubWorkflow), fill(overlays.GitHubWorkflow, settings("env"))}}
	case GitLab:
		files := []file{{l.atTop(gitLabJob), fill(overlays.GitLabJob, settings("npu", "variables"))}}
		if pipeline := l.atTop(gitLabPipeline); !exists(pipeline) {
			files = append(files, file{pipeline, "include:\n- local: " + gitLabJob + "\n"})
		}
		return files
	}
	return nil
}

// atTop returns a path below the top of the repository, from the working directory if that is inside it too.
func (l *Layout) atTop(name string) string {
	whole := filepath.Join(l.checkout.top, name)
	here, _ := workingDirectory() // Without one, the whole path serves.
	if fromTop, err := filepath.Rel(l.checkout.top, here); err != nil || !filepath.IsLocal(fromTop) {
		return whole
	}
	relative, _ := filepath.Rel(here, whole) // Both are below the top.
	return relative
}
