package pool

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/policy"
)

func randomPool(r *rand.Rand) Pool {
	operators := []corev1.NodeSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"}
	var p policy.Pool
	for range 1 + r.IntN(3) {
		requirement := corev1.NodeSelectorRequirement{Key: string(rune('a' + r.IntN(2))), Operator: operators[r.IntN(len(operators))]}
		switch requirement.Operator {
		case "In", "NotIn":
			for range 1 + r.IntN(3) {
				requirement.Values = append(requirement.Values, []string{"x", "0", "1", "2", "3"}[r.IntN(5)])
			}
		case "Gt", "Lt":
			requirement.Values = []string{strconv.Itoa(r.IntN(4))}
		}
		p.Requirements = append(p.Requirements, requirement)
	}
	return Pool{Pool: p}
}

// matches asks the scheduler's own code.
func matches(t *testing.T, p Pool, labels map[string]string) bool {
	terms := []corev1.NodeSelectorTerm{{MatchExpressions: p.Requirements}}
	selector, err := nodeaffinity.NewNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: terms})
	if err != nil {
		t.Fatal(err)
	}
	return selector.Match(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labels}})
}

func TestSetsAgreeWithTheSchedulerOnEveryKindOfNode(t *testing.T) {
	// Every value that the pools name, one of each kind that they do not, and none.
	states := []string{"x", "y", "0", "1", "2", "3", "4", "absent"}
	var nodes []map[string]string
	for _, a := range states {
		for _, b := range states {
			labels := map[string]string{"a": a, "b": b}
			for key, value := range labels {
				if value == "absent" {
					delete(labels, key)
				}
			}
			nodes = append(nodes, labels)
		}
	}
	r := rand.New(rand.NewPCG(1, 2))
	verdicts := map[string]int{}
	for range 600 {
		p, q := randomPool(r), randomPool(r)
		exists := func(inP, inQ bool) bool {
			return slices.ContainsFunc(nodes, func(n map[string]string) bool { return matches(t, p, n) == inP && matches(t, q, n) == inQ })
		}
		meet, escapes := exists(true, true), exists(true, false)
		_, empty := p.selection().contradiction()
		if _, otherEmpty := q.selection().contradiction(); empty != (!meet && !escapes) {
			t.Fatalf("%v: empty is %t", p.Requirements, empty)
		} else if empty || otherEmpty {
			verdicts["empty"]++
			continue
		}
		if p.selection().meets(q.selection()) != meet || p.selection().within(q.selection()) == escapes {
			t.Fatalf("%v and %v: they meet: %t; the first has other nodes: %t", p.Requirements, q.Requirements, meet, escapes)
		}
		verdicts[strconv.FormatBool(meet)+strconv.FormatBool(escapes)]++
		if !meet {
			continue
		}
		example := map[string]string{}
		for fact := range strings.SplitSeq(p.selection().common(q.selection()), ", ") {
			if key, value, isLabel := strings.Cut(fact, "="); isLabel {
				example[key] = value
			}
		}
		if !matches(t, p, example) || !matches(t, q, example) {
			t.Fatalf("%v is not in both %v and %v", example, p.Requirements, q.Requirements)
		}
	}
	if len(verdicts) != 4 {
		t.Errorf("not each of empty, apart, overlapping and contained came up: %v", verdicts)
	}
}

func TestDerivedNamesStayValidAndApart(t *testing.T) {
	seen := map[string]string{}
	for length := 1; length <= validation.DNS1123LabelMaxLength-2; length++ {
		letters := strings.Repeat("a", length)
		for _, pool := range []string{letters + "-x", letters + "-y", "a" + strings.Repeat("-", length) + "b"} {
			name := Suffix("ascend-device-plugin-ds", pool)
			if problems := validation.IsDNS1123Label(name); len(problems) > 0 {
				t.Errorf("%s: %v", name, problems)
			}
			if other, taken := seen[name]; taken {
				t.Errorf("pools %s and %s both give %s", other, pool, name)
			}
			seen[name] = pool
		}
	}
}

func TestTheRequirementThatIsOfferedForAContainedPoolPartsTheTwo(t *testing.T) {
	r, offers := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		inner, outer := randomPool(r), randomPool(r)
		if _, empty := inner.selection().contradiction(); empty || !inner.selection().within(outer.selection()) {
			continue
		}
		fix := containment(inner, outer).Fix
		quoted := strings.Split(fix, "`")
		if len(quoted) == 1 {
			continue
		}
		var offered corev1.NodeSelectorRequirement
		if err := yaml.UnmarshalStrict([]byte(quoted[1]), &offered); err != nil {
			t.Fatalf("%s: %v", fix, err)
		}
		offers++
		outer.Requirements = append(outer.Requirements, offered)
		if _, empty := outer.selection().contradiction(); empty || inner.selection().meets(outer.selection()) {
			t.Errorf("%s\nleaves %v beside %v", fix, outer.Requirements, inner.Requirements)
		}
	}
	if offers == 0 {
		t.Error("no requirement was offered")
	}
}
