package kuberules

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Most rules are those of every supported server. The errors of the others say so in their Origin.
const (
	ownRule    = "ours"
	liftedRule = "lifted in 1.%d"
)

// ours applies a rule against what the server takes, but drops or cannot make work.
func (c *checker) ours(rule func()) { c.withOrigin(ownRule, rule) }

// before applies a rule that Kubernetes 1.<minor> lifted.
func (c *checker) before(minor int, rule func()) {
	first := len(c.errs)
	c.withOrigin(fmt.Sprintf(liftedRule, minor), rule)
	for _, err := range c.errs[first:] {
		err.Detail += fmt.Sprintf("; it is allowed from kubernetesVersion 1.%d", minor)
	}
}

func (c *checker) withOrigin(origin string, rule func()) {
	first := len(c.errs)
	rule()
	c.errs[first:].WithOrigin(origin)
}

// InForce drops the errors of the rules that Kubernetes 1.<minor> no longer has.
func InForce(errs field.ErrorList, minor int) field.ErrorList {
	return slices.DeleteFunc(errs, func(err *field.Error) bool {
		var lifted int
		matched, _ := fmt.Sscanf(err.Origin, liftedRule, &lifted)
		return matched == 1 && lifted <= minor
	})
}

// ServerRejects reports whether an error is one that the API server gives too.
func ServerRejects(err *field.Error) bool { return err.Origin != ownRule }
