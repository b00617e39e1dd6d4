package driver

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
)

// stalling serves the first of two MiB, and the second when finish is closed.
func stalling(t *testing.T, finish <-chan struct{}) download {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Length", "2097152")
		_, _ = w.Write(make([]byte, 1<<20))
		_ = http.NewResponseController(w).Flush()
		select {
		case <-finish:
			_, _ = w.Write(make([]byte, 1<<20))
		case <-request.Context().Done():
		}
	}))
	t.Cleanup(server.Close)
	return download{Package{URL: server.URL + "/a.zip"}, "/packages/a.zip"}
}

func TestAServerThatFallsSilentEndsTheDownloadAndLeavesNoFile(t *testing.T) {
	h := host.Host{Root: t.TempDir()}
	f := fetcher{host: h, progress: func(context.Context, string) {}, idleLimit: 200 * time.Millisecond, reportEvery: time.Hour}
	err := f.fetch(t.Context(), stalling(t, nil))
	if left := h.Glob("/packages/*"); err == nil || !strings.Contains(err.Error(), "sent nothing for 200ms") || len(left) > 0 {
		t.Errorf("got %v, and %v is left", err, left)
	}
}

func TestADownloadSaysHowFarItHasCome(t *testing.T) {
	h := host.Host{Root: t.TempDir()}
	halfWay, reported := context.WithCancel(t.Context())
	defer reported()
	f := fetcher{host: h, idleLimit: time.Minute, reportEvery: time.Millisecond, progress: func(_ context.Context, message string) {
		if strings.HasSuffix(message, "/a.zip: 1 of 2 MiB") {
			reported()
		}
	}}
	if err := f.fetch(t.Context(), stalling(t, halfWay.Done())); err != nil || !h.Exists("/packages/a.zip") {
		t.Errorf("got %v", err)
	}
}
