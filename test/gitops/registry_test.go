package gitops

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"runtime"
)

const (
	registryUser     = "robot"
	registryPassword = `pass "word" $HOME`
)

// serveRenderer starts a registry on loopback that asks for a login, and returns its one image, which runs the
// user's npu-render. The end-to-end test gives the job the image of a real release.
func serveRenderer(u *User) (image string) {
	blobs := map[string]string{}
	add := func(data string) (digest string) {
		digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(data)))
		blobs[digest] = data
		return digest
	}
	describe := func(kind, data string) string {
		return fmt.Sprintf(`{"mediaType": "application/vnd.oci.image.%s", "digest": %q, "size": %d}`, kind, add(data), len(data))
	}
	layer := u.Run(`cd; mkdir -p usr/local/bin; printf '#!/bin/sh\nexec "%s" "$@"\n' "$(readlink bin/npu-render)" >usr/local/bin/npu-render
		chmod +x usr/local/bin/npu-render; tar -cz usr`)
	manifest := add(fmt.Sprintf(`{"schemaVersion": 2, "config": %s, "layers": [%s]}`,
		describe("config.v1+json", `{"os": "linux", "architecture": "`+runtime.GOARCH+`"}`), describe("layer.v1.tar+gzip", layer)))

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		blob, found := blobs[path.Base(r.URL.Path)]
		switch user, password, _ := r.BasicAuth(); {
		case user != registryUser || password != registryPassword:
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case found || r.URL.Path == "/v2/":
			w.Header().Set("Content-Type", "application/vnd.oci.image.manifest.v1+json")
			_, _ = io.WriteString(w, blob)
		default:
			http.NotFound(w, r)
		}
	}))
	u.t.Cleanup(server.Close)
	host := server.Listener.Addr().String()
	u.Write("../.config/containers/registries.conf", fmt.Sprintf("[[registry]]\nlocation = %q\ninsecure = true\n", host))
	return host + "/npu/npu-render:v1.0.0@" + manifest
}
