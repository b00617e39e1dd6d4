package kube

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// startingTime is how long a 403 is doubted while the server does not say that it is ready.
// It ends the wait where a proxy refuses that question too.
const startingTime = 10 * time.Second

// patientTransport carries a request through a restart of the API server, and ends it after Client.Patience.
type patientTransport struct {
	next   http.RoundTripper
	client *Client
	readyz *url.URL
	// answered is true once the server has answered. Until then, silence more likely means a wrong address than a restart.
	answered atomic.Bool
	// away is true from the first lost request until the next answer.
	away atomic.Bool
	// neverReady is true once startingTime has been spent in vain, and until a request is lost.
	neverReady atomic.Bool
}

// RoundTrip returns a response whose body has been read, so that a connection that breaks half-way counts as lost too.
func (t *patientTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if isStream(request) {
		return t.next.RoundTrip(request)
	}
	patience := t.client.Patience
	ctx, cancel := context.WithTimeoutCause(request.Context(), patience, fmt.Errorf("no answer for %s", patience))
	defer cancel()
	for {
		response, err := t.sendToReadyServer(ctx, request)
		if !t.worthRepeating(request, err) {
			return response, err
		}
		if ctx.Err() == nil && t.away.CompareAndSwap(false, true) {
			t.client.Say(waitingForServer)
		}
		if t.pause(ctx) != nil {
			// The patience is spent, for the requests that follow too.
			t.answered.Store(false)
			return nil, context.Cause(ctx)
		}
	}
}

// errNotReady is the loss of a request that a starting or stopping server turned away.
var errNotReady = errors.New("the API server is not ready")

// sendToReadyServer tells a refusal that holds from one that passes. Until a starting server has read its
// roles, it answers 403 to everyone whom RBAC authorises. So a refusal counts only if it is repeated after
// the server has said that it is ready.
func (t *patientTransport) sendToReadyServer(ctx context.Context, request *http.Request) (*http.Response, error) {
	start := time.Now()
	for {
		response, err := t.send(ctx, request)
		switch {
		case err != nil:
			t.neverReady.Store(false)
			return nil, err
		case !isRefusal(request, response):
			return response, nil
		case t.ready(ctx, request):
			return t.send(ctx, request)
		case response.StatusCode != http.StatusForbidden:
			return nil, fmt.Errorf("%w: %s", errNotReady, response.Status)
		case t.neverReady.Load() || time.Since(start) >= startingTime:
			t.neverReady.Store(true)
			return response, nil
		}
		if t.pause(ctx) != nil {
			return response, nil
		}
	}
}

// isRefusal is true for an error that a restart can cause, and after which it is safe to send the request again.
func isRefusal(request *http.Request, response *http.Response) bool {
	switch code := response.StatusCode; {
	case code == http.StatusForbidden, code == http.StatusServiceUnavailable:
		return true
	case code >= http.StatusInternalServerError:
		return request.Method != http.MethodPost
	}
	return false
}

func (t *patientTransport) worthRepeating(request *http.Request, err error) bool {
	// Await repeats the whole of its check instead, so that no write follows from reads that have grown old.
	if err == nil || isAwaited(request.Context()) || request.Context().Err() != nil {
		return false
	}
	if errors.Is(err, errNotReady) {
		return true
	}
	// A POST that may have arrived would create its object twice.
	failure, isNetwork := errors.AsType[*net.OpError](err)
	neverSent := isNetwork && failure.Op == "dial"
	mayRepeat := neverSent || request.Method != http.MethodPost
	return t.answered.Load() && mayRepeat
}

func (t *patientTransport) send(ctx context.Context, request *http.Request) (response *http.Response, err error) {
	attempt := request.Clone(ctx)
	if request.GetBody != nil {
		if attempt.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	if response, err = t.next.RoundTrip(attempt); err != nil {
		return nil, causeOr(ctx, err)
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close() // The read has reported any failure.
	if err != nil {
		return nil, causeOr(ctx, err)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	t.answered.Store(true)
	if response.StatusCode < http.StatusBadRequest {
		t.away.Store(false)
	}
	return response, nil
}

// ready asks /readyz, which the default roles open to everyone. A starting server answers 403 and then 500.
func (t *patientTransport) ready(ctx context.Context, refused *http.Request) bool {
	question := &http.Request{Method: http.MethodGet, URL: t.readyz, Header: http.Header{"User-Agent": {refused.UserAgent()}}}
	response, err := t.send(ctx, question) //nolint:bodyclose // send has closed it.
	return err == nil && !isRefusal(question, response)
}

func (t *patientTransport) pause(ctx context.Context) error {
	return sleep(ctx, min(max(t.client.Interval, 10*time.Millisecond), time.Second))
}

// isStream is true for a watch or a log, which has no bounded length.
func isStream(request *http.Request) bool {
	return request.URL.Query().Has("watch") || strings.HasSuffix(request.URL.Path, "/log")
}

func causeOr(ctx context.Context, err error) error {
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	return err
}
