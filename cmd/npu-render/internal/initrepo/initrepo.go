// Package initrepo lays out a GitOps repository: the policy, the rendered folder, the GitOps object and the CI job.
package initrepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/distribution/reference"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
)

// The GitOps hosts and the CI services.
const (
	Flux   = "flux"
	ArgoCD = "argo-cd"

	GitHub = "github"
	GitLab = "gitlab"
	NoCI   = "none"
)

const policyName = "policy.yaml"

// Options say what to lay out. Git supplies each of CI, URL, Branch, Path and FluxSource that is empty.
type Options struct {
	Dir    string
	GitOps string
	// PolicyFile is the user's own policy, or "-" for standard input. It is empty for a new policy.
	PolicyFile string
	// Clusters get a folder each, over a shared base. Without any, Dir is the folder of the only cluster.
	Clusters []string
	CI       string
	// CIImage is the image that the CI job takes npu-render from.
	CIImage string

	URL, Branch string
	// Path leads from the top of the repository to Dir.
	Path string
	// FluxSource names a GitRepository that the cluster has already.
	FluxSource string
}

// Layout is a repository that is ready to be written.
type Layout struct {
	Options
	checkout checkout
	// grows is set where Dir has its base already, and only gains clusters.
	grows bool
}

// Base returns the folder of the shared policy, if dir has been laid out for several clusters.
func Base(dir string) (base string, found bool) {
	base = filepath.Join(dir, policyfile.BaseFolder)
	return base, exists(filepath.Join(base, policyName)) && exists(filepath.Join(dir, policyfile.ClustersFolder))
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// New checks the options, and completes them from Git. It writes nothing.
func New(ctx context.Context, o Options) (*Layout, error) {
	if err := o.check(); err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	l := &Layout{Options: o}
	_, l.grows = Base(o.Dir)
	if l.grows && len(o.Clusters) == 0 {
		return nil, exit.Usagef("%s is laid out for several clusters already; to add one, give --cluster NAME", o.Dir)
	}
	if l.grows && l.CI == "" {
		l.CI = NoCI // The job that is there finds the new clusters.
	}
	if err := l.checkCIImage(); err != nil {
		return nil, exit.With(exit.Usage, err)
	}
	if err := l.locate(ctx); err != nil {
		return nil, err
	}
	if err := l.findSource(ctx); err != nil {
		return nil, err
	}
	l.CI = cmp.Or(l.CI, l.likelyCI(ctx))
	return l, nil
}

func (l *Layout) likelyCI(ctx context.Context) string {
	addresses := cmp.Or(l.URL, l.checkout.ask(ctx, "remote", "--verbose"))
	if exists(l.atTop(gitLabPipeline)) || regexp.MustCompile(`(//|@)gitlab\b`).MatchString(addresses) {
		return GitLab
	}
	return GitHub
}

func (o Options) check() error {
	switch {
	case o.Dir == "" || o.Dir == "-":
		return errors.New("DIR must be a directory; leave it out to print a policy")
	case o.PolicyFile != "" && policyfile.IsDirectory(o.PolicyFile):
		return fmt.Errorf("--policy %s is a directory; give the policy's file", o.PolicyFile)
	case o.FluxSource != "" && o.GitOps != Flux:
		return fmt.Errorf("--flux-source is for %s", Flux)
	case o.FluxSource != "" && len(validation.IsDNS1123Subdomain(o.FluxSource)) > 0:
		return fmt.Errorf("--flux-source %q cannot be the name of a GitRepository", o.FluxSource)
	}
	for i, cluster := range o.Clusters {
		// Argo CD puts an Application's name in a label.
		if len(validation.IsDNS1123Label(cluster)) > 0 || len(applicationName(cluster)) > validation.LabelValueMaxLength {
			return fmt.Errorf("--cluster %q: use at most %d lower-case letters and digits, with hyphens between them",
				cluster, validation.LabelValueMaxLength-len(applicationName("")+"-"))
		}
		if slices.Contains(o.Clusters[:i], cluster) {
			return fmt.Errorf("--cluster %s is given twice", cluster)
		}
	}
	return nil
}

func (o Options) checkCIImage() error {
	if o.CI == NoCI {
		return nil
	}
	if o.CIImage == "" {
		return errors.New(`this npu-render does not know its own image, which the CI job needs: ` +
			`use the one in an archive of "make release", or give --ci-image or --ci none`)
	}
	if _, err := reference.ParseNamed(o.CIImage); err != nil || !strings.Contains(o.CIImage, "@") {
		return fmt.Errorf(`--ci-image %q is not an image with its registry and digest, as "make release" prints it`, o.CIImage)
	}
	return nil
}

// clusters lists the clusters' names. The only cluster has none.
func (l *Layout) clusters() []string {
	if len(l.Clusters) == 0 {
		return []string{""}
	}
	return l.Clusters
}

// folderOf leads from Dir to a cluster's folder, with forward slashes.
func folderOf(cluster string) string {
	if cluster == "" {
		return "."
	}
	return policyfile.ClustersFolder + "/" + cluster
}

// in returns a path below Dir, as the user would write it.
func (l *Layout) in(names ...string) string {
	return filepath.Join(append([]string{l.Dir}, names...)...)
}
