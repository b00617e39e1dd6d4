package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// server answers in the test's own goroutine, on its simulated clock.
type server func(*http.Request) (*http.Response, error)

func (s server) RoundTrip(request *http.Request) (*http.Response, error) { return s(request) }

func answer(code int, body string) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	recorder.WriteHeader(code)
	fmt.Fprint(recorder, body)
	return recorder.Result(), nil
}

func refuse(code int, reason, metadata string) (*http.Response, error) {
	return answer(code, fmt.Sprintf(`{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,"reason":%q,"metadata":{%s}}`,
		code, reason, metadata))
}

func working(*http.Request) (*http.Response, error) {
	return answer(http.StatusOK, `{"apiVersion":"v1","kind":"Node","metadata":{"name":"a"}}`)
}

func down(*http.Request) (*http.Response, error) {
	return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
}

func forbidding(*http.Request) (*http.Response, error) {
	return refuse(http.StatusForbidden, "Forbidden", "")
}

func frozen(request *http.Request) (*http.Response, error) {
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func breaking(request *http.Request) (*http.Response, error) {
	response, err := working(request)
	response.Body = io.NopCloser(iotest.ErrReader(io.ErrUnexpectedEOF))
	return response, err
}

func behindGateway(*http.Request) (*http.Response, error) { return answer(http.StatusBadGateway, "") }

// readyBut says that it is ready, and leaves every other request to s.
func readyBut(s server) server {
	return func(request *http.Request) (*http.Response, error) {
		if request.URL.Path == "/cluster/readyz" {
			return answer(http.StatusOK, "ok")
		}
		return s(request)
	}
}

// phase is how the server behaves for a while.
type phase struct {
	server
	lasts time.Duration
}

// connect returns a client whose server goes through the phases, and then works.
func connect(t *testing.T, phases ...phase) *Client {
	start := time.Now()
	client, err := New(&rest.Config{Host: "http://api.invalid/cluster", Transport: server(func(request *http.Request) (*http.Response, error) {
		elapsed := time.Since(start)
		for _, p := range phases {
			if elapsed < p.lasts {
				return p.server(request)
			}
			elapsed -= p.lasts
		}
		return working(request)
	})}, 2*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func cordon(n *corev1.Node) error { n.Spec.Unschedulable = true; return nil }

func TestARequestRidesOutARestartButNotATrueRefusal(t *testing.T) {
	const forever = time.Hour
	for name, c := range map[string]struct {
		phases []phase
		want   string
		takes  time.Duration
	}{
		"a restart":                     {[]phase{{down, 30 * time.Second}, {forbidding, 3 * time.Second}}, "", 33 * time.Second},
		"a restart behind a gateway":    {[]phase{{behindGateway, 9 * time.Second}}, "", 9 * time.Second},
		"an answer that breaks off":     {[]phase{{breaking, time.Second}}, "", time.Second},
		"a true refusal":                {[]phase{{readyBut(forbidding), forever}}, "403", 0},
		"a proxy that refuses all":      {[]phase{{forbidding, forever}}, "403", startingTime},
		"a server that stays away":      {[]phase{{down, forever}}, "no answer for 1m0s", time.Minute},
		"a server that stops answering": {[]phase{{frozen, forever}}, "no answer for 1m0s", time.Minute},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := connect(t, append([]phase{{working, time.Second}}, c.phases...)...)
			if _, err := client.Node(t.Context(), "a"); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Second)
			start, got := time.Now(), ""
			switch err := client.EditNode(t.Context(), "a", cordon); {
			case apierrors.IsForbidden(err):
				got = "403"
			case Unreachable(err) != nil:
				got = Unreachable(err).Error()
			case err != nil:
				t.Errorf("%s: %v", name, err)
			}
			if !strings.HasSuffix(got, c.want) || (got == "") != (c.want == "") || time.Since(start) != c.takes {
				t.Errorf("%s: got %q after %s, want %q after %s", name, got, time.Since(start), c.want, c.takes)
			}
		})
	}
}

func TestAProxyThatRefusesAllDelaysOnlyTheFirstRefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, start := connect(t, phase{forbidding, time.Hour}), time.Now()
		for range 3 {
			if _, err := client.Node(t.Context(), "a"); !apierrors.IsForbidden(err) || time.Since(start) != startingTime {
				t.Errorf("%v after %s", err, time.Since(start))
			}
		}
	})
}

func TestAServerThatHasNeverAnsweredIsNotWaitedFor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if _, err := connect(t, phase{down, time.Second}).Node(t.Context(), "a"); Unreachable(err) == nil {
			t.Errorf("got %v", err)
		}
	})
}

func TestACreationIsRepeatedOnlyIfItCannotHaveArrived(t *testing.T) {
	for _, c := range []struct {
		server
		repeated bool
	}{{down, true}, {forbidding, true}, {breaking, false}, {behindGateway, false}} {
		synctest.Test(t, func(t *testing.T) {
			client := connect(t, phase{working, time.Second}, phase{c.server, 3 * time.Second})
			_, before := client.Node(t.Context(), "a")
			time.Sleep(time.Second)
			_, err := client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{}, metav1.CreateOptions{})
			if before != nil || c.repeated != (err == nil) {
				t.Errorf("repeated should be %t: %v, then %v", c.repeated, before, err)
			}
		})
	}
}

func TestAWaitRidesOutARestartAndKeepsItsDeadline(t *testing.T) {
	const forever, timeout = time.Hour, 30 * time.Second
	for name, c := range map[string]struct {
		phases []phase
		want   string
		takes  time.Duration
	}{
		"a restart":                  {[]phase{{down, 6 * time.Second}, {forbidding, 3 * time.Second}}, "gave up after 30s: not yet", timeout},
		"one server of several":      {[]phase{{readyBut(forbidding), 4 * time.Second}}, "gave up after 30s: not yet", timeout},
		"a right that is taken away": {[]phase{{readyBut(forbidding), forever}}, "403", 8 * time.Second},
		"a server that stays away":   {[]phase{{down, forever}}, "to answer again; before that: not yet", timeout},
		"a last answer that is slow": {[]phase{{working, timeout - 2*time.Second}, {frozen, forever}}, "after 30s: not yet", timeout + overrun},
		"a frozen server":            {[]phase{{frozen, forever}}, "to answer again; before that: not yet", timeout + overrun},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, start := connect(t, append([]phase{{working, time.Second}}, c.phases...)...), time.Now()
			err := client.Await(t.Context(), timeout, func(string) {}, func(ctx context.Context) (string, error) {
				_, err := client.Node(ctx, "a")
				return "not yet", err
			})
			if apierrors.IsForbidden(err) {
				err = errors.New("403")
			}
			if !strings.HasSuffix(err.Error(), c.want) || time.Since(start) != c.takes {
				t.Errorf("%s: got %q after %s, want %q after %s", name, err, time.Since(start), c.want, c.takes)
			}
		})
	}
}

func TestAListOutlastsItsSnapshot(t *testing.T) {
	page := func(next string, names ...string) (*http.Response, error) {
		items := `{"metadata":{"name":"` + strings.Join(names, `"}},{"metadata":{"name":"`) + `"}}`
		return answer(http.StatusOK, fmt.Sprintf(`{"apiVersion":"v1","kind":"NodeList","metadata":{"continue":%q},"items":[%s]}`, next, items))
	}
	// A real server's 410 has a token with which to go on.
	for _, metadata := range []string{`"continue":"newer"`, ""} {
		firstPages := 0
		client := connect(t, phase{func(request *http.Request) (*http.Response, error) {
			switch request.URL.Query().Get("continue") {
			case "old":
				return refuse(http.StatusGone, "Expired", metadata)
			case "newer":
				return page("", "c")
			}
			if firstPages++; firstPages == 1 {
				return page("old", "a", "b")
			}
			return page("newer", "a", "b")
		}, time.Hour})
		var names []string
		err := Each(t.Context(), client.CoreV1().Nodes().List, metav1.ListOptions{}, func(n *corev1.Node) { names = append(names, n.Name) })
		if err != nil || !slices.Equal(names, []string{"a", "b", "c"}) {
			t.Errorf("with %q: %v, %v", metadata, names, err)
		}
	}
	always := connect(t, phase{func(*http.Request) (*http.Response, error) { return refuse(http.StatusGone, "Expired", "") }, time.Hour})
	if _, err := always.Nodes(t.Context()); !apierrors.IsResourceExpired(err) {
		t.Errorf("a list that always expires: %v", err)
	}
}

func TestAGroupThatCannotBeDescribedIsNotTakenForAbsent(t *testing.T) {
	client := connect(t, phase{readyBut(func(request *http.Request) (*http.Response, error) {
		switch request.URL.Path {
		case "/cluster/api":
			return answer(http.StatusOK, `{}`)
		case "/cluster/apis":
			return answer(http.StatusOK, `{"groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1","version":"v1"}]}]}`)
		}
		return refuse(http.StatusServiceUnavailable, "ServiceUnavailable", "")
	}), time.Hour})
	if _, err := client.List(t.Context(), kinds.DaemonSet, metav1.ListOptions{}); !apierrors.IsServiceUnavailable(err) {
		t.Errorf("a kind of that group: %v", err)
	}
	if _, err := client.List(t.Context(), kinds.Role, metav1.ListOptions{}); err != nil {
		t.Errorf("a kind of no group: %v", err)
	}
}

func TestRightsAreWrittenAsForKubectl(t *testing.T) {
	rights := slices.Concat(May("get", "pods/log", "a"), May("patch delete", "roles.rbac.authorization.k8s.io", ""))
	want := "get pods/log in namespace a, patch roles.rbac.authorization.k8s.io, delete roles.rbac.authorization.k8s.io"
	if got := words.Some(words.Each(rights)); got != want {
		t.Error(got)
	}
	log, role := rights[0].review().Spec.ResourceAttributes, rights[1].review().Spec.ResourceAttributes
	if log.Resource != "pods" || log.Subresource != "log" || role.Resource != "roles" || role.Group != "rbac.authorization.k8s.io" {
		t.Error(log, role)
	}
}
