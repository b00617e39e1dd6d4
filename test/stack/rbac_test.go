package stack

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

var verbs = map[rune]string{'g': "get", 'l': "list", 'w': "watch", 'c': "create", 'u': "update", 'p': "patch", 'd': "delete"}

// access.txt states each account's rights apart from the bases. Every verb on each of
// its lines is asked of the server, so a right too many fails as well as one too few.
func TestAccessReviewsConfirmTheRBACTables(t *testing.T) {
	c := fresh(t)
	var lines [][]string
	for line := range strings.Lines(string(must(os.ReadFile(testtool.Root(t, "testdata", "rbac", "access.txt")))(t))) {
		if fields := strings.Fields(line); len(fields) > 0 && fields[0][0] != '#' {
			lines = append(lines, fields)
		}
	}
	for column, tag := range []string{"v1.7.0-v6.0.0", "v1.9.0-v7.3.0", "v1.12.0-v26.1.0", "v1.15.0-v26.2.0"} {
		volcano, release, _ := strings.Cut(tag, "-")
		spec := fmt.Sprintf("release: %s, driver: {managed: false}, rscontroller: {managed: false}, "+
			"inferOperator: {managed: true}, rdmaDevicePlugin: {managed: true}, volcano: {version: %s, admission: {enabled: true}}, "+
			"pools: [{name: a, chip: 310P, devicePlugin: {managed: false}, vnpu: {managed: true, devicePlugin: {}}}, "+
			"{name: b, chip: 910B, devicePlugin: {managed: false}, dra: {managed: true, kubeletPlugin: {}}}]",
			release, volcano)
		applied := must(c.Apply(t.Context(), render(t, spec)))(t)

		// A resource that a role names and the table does not would go unasked.
		for _, o := range applied {
			rules, _ := o.Object["rules"].([]any)
			if o.GetKind() != "ClusterRole" || strings.HasPrefix(o.GetName(), "npu-agent") {
				continue
			}
			// The table asks about every object of a kind, so rules for named ones give nothing there.
			rules = slices.DeleteFunc(slices.Clone(rules), func(rule any) bool { return rule.(map[string]any)["resourceNames"] != nil })
			start := slices.IndexFunc(lines, func(l []string) bool { return l[0] == "account" && l[2] == o.GetName() })
			own := lines[start+1:]
			if end := slices.IndexFunc(own, func(l []string) bool { return l[0] == "account" }); end >= 0 {
				own = own[:end]
			}
			if granted := len(slices.DeleteFunc(slices.Clone(own), func(l []string) bool { return l[1+column] == "-" })); granted != len(rules) {
				t.Errorf("%s: %s has %d rules, and the table %d", tag, o.GetName(), len(rules), granted)
			}
		}

		var user string
		for _, line := range lines {
			if line[0] == "account" {
				user = "system:serviceaccount:" + line[1]
				continue
			}
			group, resource, _ := strings.Cut(line[0], ":")
			resource, subresource, _ := strings.Cut(resource, "/")
			for letter, verb := range verbs {
				testtool.Eventually(t, func() error {
					review, err := c.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(),
						&authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
							User: user, ResourceAttributes: &authorizationv1.ResourceAttributes{
								Group: group, Resource: resource, Subresource: subresource, Verb: verb,
							},
						}}, metav1.CreateOptions{})
					if err == nil && review.Status.Allowed != strings.ContainsRune(line[1+column], letter) {
						err = fmt.Errorf("%s: %s may %s %s: %t", tag, user, verb, line[0], review.Status.Allowed)
					}
					return err
				})
			}
		}
	}
}
