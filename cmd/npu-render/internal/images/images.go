// Package images lists what must be carried into a network that is cut off.
package images

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	kustomizeutil "sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/cmd/internal/literal"
	"github.com/npu-render/npu-render/cmd/internal/nodepool"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/report"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Formats lists what Write takes as a format, the default first.
func Formats() []string { return []string{"text", "crane", "skopeo", "packages", "json"} }

// Package is the driver and firmware for a pool's nodes of one chip and architecture.
type Package struct {
	Pool string    `json:"pool"`
	Chip node.Chip `json:"chip"`
	Arch string    `json:"arch"`
	// Driver and Firmware are file names, with * for what the policy does not fix.
	Driver   string `json:"driver"`
	Firmware string `json:"firmware"`
	// HostDirectory is where each node looks for them.
	HostDirectory string `json:"hostDirectory"`
	URL           string `json:"url,omitempty"`
	SHA256        string `json:"sha256,omitempty"`
}

// Write lists the images or the packages of a policy that has rendered. What a list
// of copies has to leave out goes to notes.
func Write(w, notes io.Writer, format string, result fn.Result) error {
	switch format {
	case "crane":
		return writeCopies(w, notes, "", result.Images)
	case "skopeo":
		return writeCopies(w, notes, "docker://", result.Images)
	case "packages":
		return writePackages(w, packages(result))
	case "json":
		return report.WriteJSON(w, struct {
			Images   []fn.Image `json:"images"`
			Packages []Package  `json:"packages"`
		}{append([]fn.Image{}, result.Images...), packages(result)})
	}
	var b strings.Builder
	for _, image := range result.Images {
		b.WriteString(image.Source + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// writeCopies reads a pinned image by its digest and writes it under its tag.
// skopeo refuses a reference with both, and a registry may collect an untagged image.
func writeCopies(w, notes io.Writer, transport string, images []fn.Image) error {
	var b strings.Builder
	for _, image := range images {
		if image.Source == image.Rendered {
			continue
		}
		from, to := image.Source, image.Rendered
		if name, tag, digest := kustomizeutil.SplitImageName(from); tag != "" && digest != "" {
			from, to = name+"@"+digest, strings.TrimSuffix(to, "@"+digest)
		}
		if strings.HasPrefix(from, "localhost/") {
			fmt.Fprintf(notes, "note: %s is in no registry, so it is not listed. Push it to %s yourself%s.\n", from, to, pushHint(from, to))
			continue
		}
		b.WriteString(transport + from + " " + transport + to + "\n")
	}
	if b.Len() == 0 {
		return errors.New("there is nothing to copy: spec.images.mirror is not set, or every image already names it")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func pushHint(from, to string) string {
	registry, ours := strings.CutSuffix(to, strings.TrimPrefix(from, "localhost"))
	if !ours || !strings.HasPrefix(from, "localhost/npu-agent:") {
		return ""
	}
	return `, from its OCI archive or with "make push REGISTRY=` + registry + `"`
}

// packages covers every chip and architecture that a pool does not rule out.
func packages(result fn.Result) []Package {
	all := []Package{}
	for _, driver := range result.Drivers {
		for _, chip := range node.Chips() {
			ruledOut := driver.Chip != "" && driver.Chip != chip
			if ruledOut || ascend.PackagePrefix(chip) == "" {
				continue
			}
			for _, arch := range []struct{ name, machine string }{{"arm64", "aarch64"}, {"amd64", "x86_64"}} {
				if !admits(result.Agent.Pools, driver.Pool, arch.name) {
					continue
				}
				p := Package{
					Pool: driver.Pool, Chip: chip, Arch: arch.name, HostDirectory: driver.HostDirectory,
					Driver: ascend.DriverPackage(chip, cmp.Or(driver.Version, "*"), arch.machine), Firmware: ascend.FirmwarePackage(chip),
				}
				all = append(all, p.downloads(driver.Packages)...)
			}
		}
	}
	return all
}

// downloads repeats a package for each address that the policy gives for it.
func (p Package) downloads(listed []policy.DriverPackage) []Package {
	var all []Package
	for _, download := range listed {
		if download.Chip == p.Chip && download.Arch == p.Arch {
			p.URL, p.SHA256 = download.URL, download.SHA256
			all = append(all, p)
		}
	}
	if all == nil {
		return []Package{p}
	}
	return all
}

func admits(pools []node.Pool, name, arch string) bool {
	i := slices.IndexFunc(pools, func(pool node.Pool) bool { return pool.Name == name })
	return i < 0 || !slices.ContainsFunc(pools[i].Requirements, func(r corev1.NodeSelectorRequirement) bool {
		requirement, err := nodepool.Requirement(r)
		return err == nil && r.Key == corev1.LabelArchStable && !requirement.Matches(labels.Set{r.Key: arch})
	})
}

func writePackages(w io.Writer, packages []Package) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "POOL\tCHIP\tARCH\tDRIVER\tFIRMWARE\tHOST DIRECTORY\tURL")
	for _, p := range packages {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\t%s\n", p.Pool, p.Chip, p.Arch,
			literal.Line(p.Driver), p.Firmware, literal.Line(cmp.Or(p.HostDirectory, "-")), literal.Line(cmp.Or(p.URL, "-")))
	}
	return table.Flush()
}
