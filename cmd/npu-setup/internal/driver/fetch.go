package driver

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

const maxPackage = 4 << 30

// fetcher downloads packages to a host.
type fetcher struct {
	host     host.Host
	progress step.Progress
	// idleLimit is how long a server may send nothing. A download that moves may take any time.
	idleLimit   time.Duration
	reportEvery time.Duration
}

// fetch leaves the whole file or none.
func (f fetcher) fetch(ctx context.Context, d download) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	idle := time.AfterFunc(f.idleLimit, func() { cancel(fmt.Errorf("the server sent nothing for %s", f.idleLimit)) })
	defer idle.Stop()
	response, err := f.get(ctx, d.Package)
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New("the server answered " + response.Status)
	}
	body := &watchedReader{Reader: limited(response.Body), idle: idle, idleLimit: f.idleLimit}
	var reporter sync.WaitGroup
	reporter.Go(func() { f.report(ctx, d, body, response.ContentLength) })
	if err = host.WriteAtomically(f.host.Local(d.path), body, 0o600, nil); err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	cancel(nil)
	reporter.Wait()
	return err
}

// report says how far a download has come, until ctx ends. size is negative if the server has not named it.
func (f fetcher) report(ctx context.Context, d download, body *watchedReader, size int64) {
	for {
		message := fmt.Sprintf("downloading %s: %d", d.Package, body.count.Load()>>20)
		if size >= 0 {
			message += fmt.Sprintf(" of %d", size>>20)
		}
		f.progress(ctx, message+" MiB")
		select {
		case <-ctx.Done():
			return
		case <-time.After(f.reportEvery):
		}
	}
}

// watchedReader counts bytes, and lets a timer run only while it waits for some.
type watchedReader struct {
	io.Reader
	count     atomic.Int64
	idle      *time.Timer
	idleLimit time.Duration
}

func (w *watchedReader) Read(buffer []byte) (int, error) {
	w.idle.Reset(w.idleLimit)
	n, err := w.Reader.Read(buffer)
	w.idle.Stop()
	w.count.Add(int64(n))
	return n, err
}

// get's errors do not quote the URL, which can hold secrets.
func (f fetcher) get(ctx context.Context, p Package) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL, nil)
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: authorities(f.host), MinVersion: tls.VersionTLS12}
	transport.DisableKeepAlives = true
	client := http.Client{Transport: transport, CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
		unprotected := next.URL.Scheme != "https" && p.SHA256 == ""
		if len(earlier) >= 10 || unprotected {
			return errors.New("it redirects too often, or away from https")
		}
		return nil
	}}
	response, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return nil, withURL.Err
	}
	return response, err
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
