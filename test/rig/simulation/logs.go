package simulation

import (
	"fmt"
	"net/http"
	"os"
)

// logRoutes answers the API server for "kubectl logs".
func (s *Simulation) logRoutes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", func(out http.ResponseWriter, request *http.Request) {
		pod := request.PathValue("pod")
		text, err := s.readLog(request.PathValue("namespace"), pod, request.PathValue("container"))
		switch {
		case os.IsNotExist(err):
			fmt.Fprintf(out, "There is no log of %s: its container is simulated, or has not started.\n%s", pod, s.options.Output)
		case err != nil:
			http.Error(out, err.Error(), http.StatusInternalServerError)
		default:
			fmt.Fprintf(out, "%s", text)
		}
	})
	return routes
}

func (s *Simulation) readLog(namespace, name, container string) ([]byte, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, w := range s.workers {
		if pod := w.Pod(); pod.Namespace == namespace && pod.Name == name {
			return os.ReadFile(w.machine.Host.Path(w.LogPath(container)))
		}
	}
	return nil, os.ErrNotExist
}
