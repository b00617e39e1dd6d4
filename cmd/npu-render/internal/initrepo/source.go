package initrepo

import (
	"cmp"
	"context"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/exit"
)

// findSource completes the repository's address and branch, unless Flux has a source for it.
func (l *Layout) findSource(ctx context.Context) error {
	c := l.checkout
	undecided := l.FluxSource == "" && l.URL == "" && l.Branch == ""
	if l.GitOps == Flux && undecided && c.ask(ctx, "ls-files", ":(glob)**/"+bootstrapFile) != "" {
		l.FluxSource = "flux-system"
	}
	if l.FluxSource != "" {
		return nil
	}
	current := c.ask(ctx, "branch", "--show-current")
	remote := c.remoteOf(ctx, current)
	if l.URL = cmp.Or(l.URL, c.ask(ctx, "remote", "get-url", "--", remote)); l.URL == "" {
		return c.lacks("remote", "--repo-url")
	}
	// The work may be on a branch of its own, which will be merged into the default one.
	if l.Branch = cmp.Or(l.Branch, c.defaultBranch(ctx, remote), current); l.Branch == "" {
		return c.lacks("branch", "--branch")
	}
	if strings.ContainsAny(l.Branch, ` ~^:?*[\`) {
		return exit.Usagef("--branch %q cannot be the name of a branch", l.Branch)
	}
	var err error
	l.URL, err = forClusters(l.URL, l.GitOps)
	return cmp.Or(err, checkText("address", l.URL), checkText("branch", l.Branch))
}

// defaultBranch returns a remote's default branch, or "". Git knows none in the clone of a
// repository that was empty, or where the remote was added later: then it goes by the usual names.
func (c checkout) defaultBranch(ctx context.Context, remote string) string {
	fetched := "refs/remotes/" + remote + "/"
	if head := c.ask(ctx, "symbolic-ref", fetched+"HEAD"); head != "" {
		return strings.TrimPrefix(head, fetched)
	}
	for _, ref := range []string{fetched + "main", fetched + "master", "refs/heads/main", "refs/heads/master"} {
		if c.ask(ctx, "show-ref", "--verify", ref) != "" {
			return path.Base(ref)
		}
	}
	return ""
}

// remoteOf returns the remote that a branch follows, else the only one, else origin.
func (c checkout) remoteOf(ctx context.Context, branch string) string {
	remotes := strings.Fields(c.ask(ctx, "remote"))
	if followed := c.ask(ctx, "config", "branch."+branch+".remote"); slices.Contains(remotes, followed) {
		return followed
	}
	if len(remotes) == 1 {
		return remotes[0]
	}
	return "origin"
}

// forClusters returns a remote's address as the GitOps host takes it, and without the login that it may hold.
func forClusters(address, gitOps string) (string, error) {
	// Git's short form for SSH: user@host:path. A host of one letter is a drive.
	short := regexp.MustCompile(`^((?:[\w.-]+@)?[\w.-]{2,}):/?([^/:].*)$`).FindStringSubmatch(address)
	if short != nil && gitOps == ArgoCD && strings.Contains(short[1], "@") {
		return address, nil
	}
	if short != nil {
		address = "ssh://" + short[1] + "/" + short[2]
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"https", "http", "ssh"}, parsed.Scheme) {
		// The address is not repeated, since it may hold a password.
		return "", exit.Usagef("the repository's address is not one that a cluster can fetch over HTTPS or SSH; give such a one as --repo-url")
	}
	user := parsed.User.Username()
	parsed.User = nil
	if parsed.Scheme == "ssh" && user != "" {
		parsed.User = url.User(user)
	}
	return parsed.String(), nil
}

// needsKey reports whether the repository is fetched over SSH, which always takes a key.
func (l *Layout) needsKey() bool { return strings.HasPrefix(l.URL, "ssh://") }
