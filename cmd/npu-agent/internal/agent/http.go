package agent

import (
	"fmt"
	"net/http"
	"time"
)

// stuckAfter is longer than a pass in which every request times out.
const stuckAfter = 3 * time.Minute

// Handler serves /metrics, /healthz and /readyz. Neither probe depends on the
// NPUs, and an API server that is away fails only a first /readyz.
func (a *Agent) Handler() http.Handler {
	probe := func(ok func() bool, problem string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			if !ok() {
				http.Error(w, problem, http.StatusServiceUnavailable)
				return
			}
			fmt.Fprintln(w, "ok")
		}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", a.metrics.Handler())
	mux.Handle("GET /healthz", probe(func() bool { return time.Since(*a.lastPass.Load()) < stuckAfter }, "the loop is stuck"))
	mux.Handle("GET /readyz", probe(a.synced.Load, "the node has not been read from the API server"))
	return mux
}
