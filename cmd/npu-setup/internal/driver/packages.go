package driver

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/payload"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// Package is an entry of the policy's driver.packages: a zip archive or a .run file.
type Package struct {
	Chip   node.Chip `json:"chip"`
	Arch   string    `json:"arch"`
	URL    string    `json:"url"`
	SHA256 string    `json:"sha256,omitempty"`
}

// ParsePackage reads and checks an entry, given as JSON.
func ParsePackage(text string) (p Package, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil {
		return p, err
	}
	p.SHA256 = strings.ToLower(strings.TrimPrefix(p.SHA256, "sha256:"))
	address := p.address()
	checkedHTTP := address.Scheme == "http" && p.SHA256 != ""
	tamperProof := address.Scheme == "https" || checkedHTTP
	switch {
	case !slices.Contains(node.Chips(), p.Chip):
		return p, fmt.Errorf("chip %q is not one of %v", p.Chip, node.Chips())
	case p.Arch != "amd64" && p.Arch != "arm64":
		return p, fmt.Errorf("arch %q is not amd64 or arm64", p.Arch)
	case !regexp.MustCompile(`^([0-9a-f]{64})?$`).MatchString(p.SHA256):
		return p, errors.New("sha256 is not 64 hexadecimal digits")
	case address.Host == "" || !tamperProof:
		return p, errors.New("url must be https, or http with a sha256")
	}
	return p, nil
}

func (p Package) address() url.URL {
	address, err := url.Parse(p.URL)
	if err != nil {
		return url.URL{}
	}
	return *address
}

// String is the URL without its user and query, which can be secrets.
func (p Package) String() string {
	address := p.address()
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}

// Name is the name of its file.
func (p Package) Name() string {
	name := path.Base(p.address().Path)
	if !isPackage(name) {
		return fmt.Sprintf("%.8x.zip", sha256.Sum256([]byte(p.URL)))
	}
	return name
}

func (p Package) verify(local string) error {
	if sum := step.Checksum(local); p.SHA256 != "" && sum != p.SHA256 {
		return fmt.Errorf("%s has SHA-256 %s, but the policy says %s", p.Name(), sum, p.SHA256)
	}
	return nil
}

// IsCatalogue reports whether a file of an image is NPU/VERSION/config.json.
func IsCatalogue(local string) bool {
	return filepath.Base(local) == "config.json" && filepath.Base(filepath.Dir(filepath.Dir(local))) == "NPU"
}

var catalogueURL = regexp.MustCompile(`"https:[^"]+"`)

// ReadCatalogue returns a package for each https URL in a catalogue, whose schema is not published.
func ReadCatalogue(local string) (listed []Package) {
	text, _ := os.ReadFile(local) // One that cannot be read has no URLs.
	for _, quoted := range catalogueURL.FindAll(text, -1) {
		var p Package
		if json.Unmarshal(quoted, &p.URL) == nil {
			listed = append(listed, p)
		}
	}
	return listed
}

// catalogued returns the entries of the image's catalogue whose file names fit the query.
func (q *query) catalogued(image string) (listed []Package) {
	for _, local := range payload.Find(image, IsCatalogue) {
		if !ascend.SameDriverVersion(filepath.Base(filepath.Dir(local)), q.version) {
			continue
		}
		for _, p := range ReadCatalogue(local) {
			p.Chip, p.Arch = q.chip, runtime.GOARCH
			if ascend.IsPackageOf(q.chip, p.Name()) && host.FitsArch(p.Name()) && !slices.Contains(listed, p) {
				listed = append(listed, p)
			}
		}
	}
	return listed
}
