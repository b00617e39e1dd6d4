package driver

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/payload"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

const maxPackage = 4 << 30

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

func (p Package) name() string {
	name := path.Base(p.address().Path)
	if !isPackage(name) {
		return fmt.Sprintf("%.8x.zip", sha256.Sum256([]byte(p.URL)))
	}
	return name
}

func (p Package) verify(local string) error {
	if sum := step.Checksum(local); p.SHA256 != "" && sum != p.SHA256 {
		return fmt.Errorf("%s has SHA-256 %s, but the policy says %s", p.name(), sum, p.SHA256)
	}
	return nil
}

func isCatalogue(local string) bool {
	return filepath.Base(local) == "config.json" && filepath.Base(filepath.Dir(filepath.Dir(local))) == "NPU"
}

var catalogueURL = regexp.MustCompile(`"https:[^"]+"`)

// catalogued returns the driver version's entries in the image's NPU/VERSION/config.json.
// That file's schema is not published, so its URLs are told apart by their file names.
func catalogued(image string, l *search) (listed []Package) {
	for _, local := range payload.Find(image, isCatalogue) {
		if !ascend.SameDriverVersion(filepath.Base(filepath.Dir(local)), l.version) {
			continue
		}
		text, _ := os.ReadFile(local)
		for _, quoted := range catalogueURL.FindAll(text, -1) {
			p := Package{Chip: l.chip, Arch: runtime.GOARCH}
			if json.Unmarshal(quoted, &p.URL) != nil {
				continue
			}
			fitsChip := strings.HasPrefix(strings.ToLower(p.name()), strings.ToLower(ascend.PackagePrefix(l.chip)))
			if fitsChip && host.FitsArch(p.name()) && !slices.Contains(listed, p) {
				listed = append(listed, p)
			}
		}
	}
	return listed
}

// download fetches packages into one directory of the host, and returns their local
// paths. What an earlier pass has fetched is not fetched again. A dry run that
// would have to fetch one returns none.
func download(ctx context.Context, r *step.Run, listed []Package) (files []string, err error) {
	encoded, err := json.Marshal(listed)
	if err != nil {
		return nil, err
	}
	id := fmt.Sprintf("download-%.8x", sha256.Sum256(encoded))
	if err := r.Rejected(id); err != nil {
		return nil, err
	}
	for _, p := range listed {
		local := r.Local(path.Join(StagingDir(r.Host), id, p.name()))
		if _, err := os.Stat(local); err != nil {
			if err := r.Change("download "+p.String(), func() error { return fetch(ctx, r, p, local) }); err != nil {
				return nil, err
			}
			if r.DryRun() {
				return nil, nil
			}
		}
		if err := p.verify(local); err != nil {
			if !r.DryRun() {
				err = errors.Join(err, os.Remove(local))
			}
			return nil, r.Reject(id, err)
		}
		files = append(files, local)
	}
	return files, nil
}

func fetch(ctx context.Context, r *step.Run, p Package, local string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL, nil)
	if err != nil {
		return err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: authorities(r.Host), MinVersion: tls.VersionTLS12}
	transport.ResponseHeaderTimeout = time.Minute
	defer transport.CloseIdleConnections()
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		unprotected := next.URL.Scheme != "https" && p.SHA256 == ""
		if len(earlier) >= 10 || unprotected {
			return errors.New("it redirects too often, or away from https")
		}
		return nil
	}}
	response, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New("the server answered " + response.Status)
	}
	if err := r.Progress("downloading " + p.String()); err != nil {
		return err
	}
	return host.WriteAtomically(local, limited(response.Body), 0o600, nil)
}

// authorities returns the certificate authorities of the image and of the host. Only the
// host knows that of an internal mirror.
func authorities(h host.Host) *x509.CertPool {
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	for _, bundle := range []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt"} {
		pool.AppendCertsFromPEM([]byte(h.Text(bundle)))
	}
	return pool
}

// limited fails once more than maxPackage bytes have been read.
func limited(content io.ReadCloser) io.Reader { return http.MaxBytesReader(nil, content, maxPackage) }
