package main

import "fmt"

const (
	kubernetesVersion = "1.34.3"
	etcdVersion       = "3.4.16"
	kustomizeVersion  = "5.8.1"
	linterVersion     = "2.12.2"
	actionlintVersion = "1.7.12"
)

// program says where one program can be had.
type program struct {
	name      string
	linuxOnly bool
	conda     string // package=version
	url       string // the program itself, or a .tar.gz that holds it
	checksums string // the URL of its SHA-256
}

func (f fetcher) describe(name string) (program, error) {
	p := program{name: name}
	switch name {
	case "kubectl", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet":
		p.conda = "kubernetes-client=" + kubernetesVersion
		if name != "kubectl" {
			p.conda, p.linuxOnly = "kubernetes-server="+kubernetesVersion, true
		}
		p.url = fmt.Sprintf("%s/release/v%s/bin/%s/%s/%s", f.kubernetes, kubernetesVersion, f.goos, f.goarch, name)
		p.checksums = p.url + ".sha256"
	case "etcd":
		release := f.github + "/etcd-io/etcd/releases/download/v" + etcdVersion
		p.conda, p.linuxOnly = "etcd="+etcdVersion, true
		p.url = fmt.Sprintf("%s/etcd-v%s-%s-%s.tar.gz", release, etcdVersion, f.goos, f.goarch)
		p.checksums = release + "/SHA256SUMS"
	case "kustomize":
		release := f.github + "/kubernetes-sigs/kustomize/releases/download/kustomize/v" + kustomizeVersion
		p.conda = "kustomize=" + kustomizeVersion
		p.url = fmt.Sprintf("%s/kustomize_v%s_%s_%s.tar.gz", release, kustomizeVersion, f.goos, f.goarch)
		p.checksums = release + "/checksums.txt"
	case "golangci-lint":
		stem := fmt.Sprintf("%s/golangci/golangci-lint/releases/download/v%s/golangci-lint-%[2]s", f.github, linterVersion)
		p.conda = "golangci-lint=" + linterVersion
		p.url = fmt.Sprintf("%s-%s-%s.tar.gz", stem, f.goos, f.goarch)
		p.checksums = stem + "-checksums.txt"
	case "actionlint":
		stem := fmt.Sprintf("%s/rhysd/actionlint/releases/download/v%s/actionlint_%[2]s", f.github, actionlintVersion)
		p.conda = "actionlint=" + actionlintVersion
		p.url = fmt.Sprintf("%s_%s_%s.tar.gz", stem, f.goos, f.goarch)
		p.checksums = stem + "_checksums.txt"
	default:
		return p, fmt.Errorf("unknown program %q", name)
	}
	return p, nil
}
