package initpolicy

import (
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/fn/policy"
)

// unavoidable are the findings that no edit of a first policy would mend, with what to do about each.
var unavoidable = []struct {
	code policy.Code
	// saying tells them from others of their code, such as that for a Kubernetes that is too old.
	saying, advice string
}{
	{"KubernetesCompatibility", "table of Kubernetes versions ends", "Try a job on this pair before you rely on it."},
	{"UnconfirmedRelease", "", "Compare the output with that release's own manifests before you rely on it."},
	{"MovedHostPath", "", "Jobs must mount the new paths."},
}

// Accept returns the findings that a first policy cannot avoid, and lines for its end that record and silence them.
func Accept(findings policy.Findings) (remarks string, accepted policy.Findings) {
	var codes []string
	for _, u := range unavoidable {
		reasons := ""
		for _, f := range findings {
			if f.Code == u.code && strings.Contains(f.Message, u.saying) {
				reasons += "  # " + f.Message + ".\n"
				accepted = append(accepted, f)
			}
		}
		if reasons != "" {
			remarks += "\n" + reasons + "  # " + u.advice + "\n"
			codes = append(codes, string(u.code))
		}
	}
	if codes != nil {
		remarks += fmt.Sprintf("  ignoreWarnings: [%s]\n", strings.Join(codes, ", "))
	}
	return remarks, accepted
}
