package main

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/semver"
	"sigs.k8s.io/yaml"
)

// krewPlugin is the manifest from which "kubectl krew install" installs kubectl-npu.
type krewPlugin struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Version          string         `json:"version"`
		ShortDescription string         `json:"shortDescription"`
		Platforms        []krewPlatform `json:"platforms"`
	} `json:"spec"`
}

type krewPlatform struct {
	Selector struct {
		MatchLabels struct {
			OS   string `json:"os"`
			Arch string `json:"arch"`
		} `json:"matchLabels"`
	} `json:"selector"`
	URI    string     `json:"uri"`
	SHA256 string     `json:"sha256"`
	Files  []krewFile `json:"files"`
	Bin    string     `json:"bin"`
}

type krewFile struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// checkDownloadURL passes an empty address, which means that no krew manifest is wanted.
func (r release) checkDownloadURL(address string) error {
	if address == "" {
		return nil
	}
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || !strings.HasPrefix(parsed.Scheme, "http") {
		return fmt.Errorf("DOWNLOAD_URL must be the HTTP or HTTPS address of the folder that will serve the archives, and is %q", address)
	}
	if semver.Canonical(r.version) != r.version {
		return fmt.Errorf("krew needs a VERSION such as v1.2.3, and it is %q; give one, or leave DOWNLOAD_URL out", r.version)
	}
	return nil
}

// krew writes the manifest for the archives in the output directory, as served from downloadURL.
func (r release) krew(downloadURL string) error {
	plugin := krewPlugin{APIVersion: "krew.googlecontainertools.github.com/v1alpha2", Kind: "Plugin"}
	plugin.Metadata.Name = "npu"
	plugin.Spec.Version, plugin.Spec.ShortDescription = r.version, "Inspect, test and upgrade Ascend NPU nodes"
	for _, p := range r.platforms {
		archive, err := os.ReadFile(filepath.Join(r.out, r.archiveName(p)))
		if err != nil {
			return err
		}
		program := p.executable("kubectl-npu")
		entry := krewPlatform{
			URI: strings.TrimSuffix(downloadURL, "/") + "/" + r.archiveName(p), SHA256: fmt.Sprintf("%x", sha256.Sum256(archive)),
			Files: []krewFile{{From: r.folderName(p) + "/" + program, To: "."}}, Bin: program,
		}
		entry.Selector.MatchLabels.OS, entry.Selector.MatchLabels.Arch = p.os, p.arch
		plugin.Spec.Platforms = append(plugin.Spec.Platforms, entry)
	}
	data, err := yaml.Marshal(plugin)
	if err != nil {
		return err
	}
	return r.publish("npu-render_"+r.version+"_krew.yaml", data)
}
