package cli

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

func aBundleHasTheEvidenceAndNoSecret(w *world, file string) {
	w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: regcred, namespace: npu-system,
 labels: {npu.openfuyao.com/component: agent}, annotations: {npu.openfuyao.com/generated: "true"}}, stringData: {a: hunter2}}`)
	// The last sync has restarted the pool's device plugins.
	w.eventually([]string{"status"}, exitFailed, "devicePlugin running 4/4", "train-1 train 910B False DevicesUnhealthy")
	name := filepath.Join(w.t.TempDir(), "bundle.tar.gz")
	w.npu("bundle", name, "-f", file, "--max-nodes", "3").exits(exitOK, "with the pods of 3 nodes")
	w.npu("bundle", name).exits(exitUsage, "exists")

	files := unpack(w, name)
	all := ""
	for name, text := range files {
		all += name + "\n" + text
		if strings.Contains(text, "hunter2") || strings.Contains(text, "aHVudGVyMg") || strings.Contains(text, "kind: Secret") {
			w.t.Errorf("%s gives away a secret:\n%s", name, text)
		}
	}
	for name, want := range map[string]string{
		"status.txt": "Ascend910-3:80E01801", "status.yaml": "inSync: false", "versions.txt": "Kubernetes v1.", "jobs.txt": "default/trainer",
		"nodes/train-1.yaml": "DevicesUnhealthy", "events.txt": "FailedCreate", "objects/DaemonSet/mindx-dl/noded.yaml": "UPLOAD_TOKEN",
		"objects/ConfigMap/kube-system/mindx-dl-deviceinfo-train-1.yaml": "80E01801",
		"objects/DaemonSet/kube-system/other-plugin.yaml":                "example.com/ascend-device-plugin:v1",
	} {
		if !strings.Contains(files["npu-bundle/"+name], want) {
			w.t.Errorf("%s lacks %q", name, want)
		}
	}
	if missing, listed := files["npu-bundle/missing.txt"]; listed || !strings.Contains(all, "log of ascend-device-plugin-train-") {
		w.t.Errorf("want the logs, and nothing missing:\n%s", missing)
	}

	// Someone who may not read logs still gets the rest.
	partial := filepath.Join(w.t.TempDir(), "partial.tar.gz")
	w.npu("bundle", partial, "--as", "viewer").exits(exitOK, "could not be read")
	if files := unpack(w, partial); !strings.Contains(files["npu-bundle/missing.txt"], "pods/log") || files["npu-bundle/status.txt"] == "" {
		w.t.Errorf("missing.txt: %s", files["npu-bundle/missing.txt"])
	}
}

func unpack(w *world, name string) map[string]string {
	file, err := os.Open(name)
	w.must(err)
	defer func() { w.must(file.Close()) }()
	zip, err := gzip.NewReader(file)
	w.must(err)
	files, archive := map[string]string{}, tar.NewReader(zip)
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		w.must(err)
		text, err := io.ReadAll(archive)
		w.must(err)
		files[header.Name] = string(text)
	}
}
