package stack

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

var verbs = map[rune]string{'g': "get", 'l': "list", 'w': "watch", 'c': "create", 'u': "update", 'p': "patch", 'd': "delete"}

// account is one table of access.txt.
type account struct {
	user, role string
	// rights gives, for each "group:resource", the verbs' letters in each release.
	rights map[string][]string
}

// readAccounts reads access.txt, which states each account's rights apart from the bases.
func readAccounts(t *testing.T) (accounts []account) {
	for line := range strings.Lines(string(testdata(t, "rbac", "access.txt"))) {
		switch words := strings.Fields(line); {
		case len(words) == 0 || words[0][0] == '#':
		case words[0] == "account":
			accounts = append(accounts, account{"system:serviceaccount:" + words[1], words[2], map[string][]string{}})
		default:
			accounts[len(accounts)-1].rights[words[0]] = words[1:]
		}
	}
	return accounts
}

// Every verb on each line is asked of the server, so a right too many fails as well as one too few.
func TestAccessReviewsConfirmTheRBACTables(t *testing.T) {
	c, accounts := emptyCluster(t), readAccounts(t)
	for column, tag := range []string{"v1.7.0-v6.0.0", "v1.9.0-v7.3.0", "v1.12.0-v26.1.0", "v1.15.0-v26.2.0"} {
		volcano, release, _ := strings.Cut(tag, "-")
		spec := fmt.Sprintf("release: %s, driver: {managed: false}, rscontroller: {managed: false}, "+
			"inferOperator: {managed: true}, rdmaDevicePlugin: {managed: true}, volcano: {version: %s, admission: {enabled: true}}, "+
			"pools: [{name: a, chip: 310P, devicePlugin: {managed: false}, vnpu: {managed: true, devicePlugin: {}}}, "+
			"{name: b, chip: 910B, devicePlugin: {managed: false}, dra: {managed: true, kubeletPlugin: {}}}]",
			release, volcano)
		for _, o := range apply(t, c, render(t, spec)) {
			if o.GetKind() == "ClusterRole" && !strings.HasPrefix(o.GetName(), "npu-agent") {
				i := slices.IndexFunc(accounts, func(a account) bool { return a.role == o.GetName() })
				if i < 0 {
					t.Fatalf("%s: %s has no table", tag, o.GetName())
				}
				accounts[i].expectALineForEachRule(t, o, column)
			}
		}
		for _, a := range accounts {
			for target, letters := range a.rights {
				for letter, verb := range verbs {
					testtool.Eventually(t, func() error {
						question := fmt.Sprintf("%s: whether %s may %s %s", tag, a.user, verb, target)
						return testtool.Diff(question, a.may(t, c, verb, target), strings.ContainsRune(letters[column], letter))
					})
				}
			}
		}
	}
}

// expectALineForEachRule finds a resource that a role names and the table does not, which would go unasked.
func (a account) expectALineForEachRule(t *testing.T, role *unstructured.Unstructured, column int) {
	rules, _ := role.Object["rules"].([]any)
	// The table asks about every object of a kind, so rules for named ones give nothing there.
	rules = slices.DeleteFunc(rules, func(rule any) bool { return rule.(map[string]any)["resourceNames"] != nil })
	granted := slices.DeleteFunc(slices.Collect(maps.Values(a.rights)), func(letters []string) bool { return letters[column] == "-" })
	testtool.Equal(t, fmt.Sprintf("the number of rules of %s in column %d", role.GetName(), column+1), len(rules), len(granted))
}

func (a account) may(t *testing.T, c *testcluster.Cluster, verb, target string) bool {
	group, resource, _ := strings.Cut(target, ":")
	resource, subresource, _ := strings.Cut(resource, "/")
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: a.user, ResourceAttributes: &authorizationv1.ResourceAttributes{
			Group: group, Resource: resource, Subresource: subresource, Verb: verb,
		},
	}}
	review, err := c.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), review, metav1.CreateOptions{})
	testtool.Must(t, err)
	return review.Status.Allowed
}
