package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// documentedRoles returns the ClusterRoles in the manual's YAML blocks, by name.
func documentedRoles(t *testing.T) map[string]string {
	roles := map[string]string{}
	for _, page := range testtool.ManualPages(t) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, document := range regexp.MustCompile("(?m)^(?:```.*|---)$").Split(string(text), -1) {
			if match := regexp.MustCompile(`(?m)^kind: ClusterRole\nmetadata:\n  name: (\S+)`).FindStringSubmatch(document); match != nil {
				roles[match[1]] = document
			}
		}
	}
	return roles
}

// grant gives a user some of the manual's roles.
func (w *world) grant(user string, roles ...string) {
	w.t.Helper()
	documented := documentedRoles(w.t)
	for _, role := range roles {
		if documented[role] == "" {
			w.t.Fatalf("the manual has no role %s", role)
		}
		w.apply(strings.Replace(documented[role], "metadata:\n", "metadata:\n  labels: {test: x}\n", 1))
		w.bind(user, role)
	}
}

// bind returns once the server's authorizer knows of the binding.
func (w *world) bind(user, role string) {
	w.t.Helper()
	const binding = `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %s-%s, labels: {test: x}},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[2]s}, subjects: [{kind: User, name: %[1]s}]}`
	w.apply(fmt.Sprintf(binding, user, role))
	bound, err := w.Client.RbacV1().ClusterRoles().Get(w.ctx, role, metav1.GetOptions{})
	w.must(err)
	config, rule := rest.CopyConfig(w.Config), bound.Rules[0]
	config.Impersonate.UserName = user
	client, err := kube.New(config, 0)
	w.must(err)
	resource := strings.TrimSuffix(rule.Resources[len(rule.Resources)-1]+"."+rule.APIGroups[0], ".")
	testtool.Eventually(w.t, func() error {
		missing, err := client.Lacks(w.ctx, kube.May(rule.Verbs[0], resource, ""))
		if len(missing) > 0 {
			return fmt.Errorf("%s may not yet %s", user, missing[0])
		}
		return err
	})
}

func theDocumentedRolesAreEnough(w *world, file string) {
	w.grant("viewer", "npu-status")
	for _, line := range []string{"status", "status node/train-1", "wait", "upgrade"} {
		r := w.npu(append(strings.Fields(line), "--as", "viewer")...).exits(exitOK)
		if r.lacks("NotPermitted") == nil {
			w.t.Errorf("the role leaves something out: %s", r)
		}
	}
	w.grant("reviewer", "npu-status", "npu-policy")
	w.npu("status", "-f", file, "--as", "reviewer").exits(exitOK, "The cluster runs what the policy says")
	w.npu("wait", "-f", file, "--for", "synced", "--as", "reviewer").exits(exitOK)

	w.grant("supporter", "npu-status", "npu-policy", "npu-logs")
	archive := filepath.Join(w.t.TempDir(), "bundle.tar.gz")
	w.npu("bundle", archive, "-f", file, "--max-nodes", "1", "--as", "supporter").exits(exitOK)
	if missing := unpack(w, archive)["npu-bundle/missing.txt"]; missing != "" {
		w.t.Errorf("the roles leave out:\n%s", missing)
	}

	// Someone who may do nearly everything is stopped before the first change, not at the clean-up pod's log.
	w.apply(`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: nearly, labels: {test: x}}, rules: [
 {apiGroups: ["*"], resources: ["*"], verbs: [list, create, update, patch, delete]},
 {apiGroups: [""], resources: [nodes, pods], verbs: [get]}]}`)
	w.bind("nearly", "nearly")
	const lacked = "get pods/log in namespace npu-system"
	w.npu("uninstall", "--as", "nearly").exits(exitOK, "Not permitted:", lacked, "Someone with those rights")
	w.npu("uninstall", "--apply", "--as", "nearly").exits(exitNoAccess, "you may not "+lacked+", so nothing was changed")
	w.npu("status", "-f", file).exits(exitOK, "The cluster runs what the policy says")
}

func TestTheRoleForAPolicyCoversEveryRenderedKind(t *testing.T) {
	names := strings.FieldsFunc(documentedRoles(t)["npu-policy"], func(r rune) bool { return strings.ContainsRune(" \n,[]", r) })
	for _, kind := range kinds.Rendered() {
		resource, _ := meta.UnsafeGuessKindToResource(kind.WithVersion("v1"))
		if !slices.Contains(names, resource.Resource) || !slices.Contains(append(names, ""), kind.Group) {
			t.Errorf("npu-policy lacks %s", resource.GroupResource())
		}
	}
}
