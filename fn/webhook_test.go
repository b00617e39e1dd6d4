package fn_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/test/rig/webhookcases"
)

func webhookSpec(volcano, admission string) string {
	return fmt.Sprintf("release: v26.2.0, volcano: {version: %s, admission: {%s}}, %s", volcano, admission, trainPool)
}

func TestCheckRefusesWhatTheWebhookRefuses(t *testing.T) {
	t.Parallel()
	for _, volcano := range []string{"1.9.0", "1.12.0", "1.15.0"} {
		check := checkerFor(t, webhookSpec(volcano, "enabled: true"))
		for _, c := range webhookcases.For(t, version.Must(volcano)) {
			job, err := c.Job.MarshalJSON()
			if err != nil {
				t.Fatal(err)
			}
			findings := check(string(job))
			namesField := func(f policy.Finding) bool {
				return f.Code == "JobRefused" && strings.Contains(f.String(), " "+c.Refused+": Volcano's webhook refuses")
			}
			if c.Refused == "" && len(findings) > 0 {
				t.Errorf("%s is sound, and draws %v", c.Name, findings)
			}
			if c.Refused != "" && !slices.ContainsFunc(findings, namesField) {
				t.Errorf("%s is refused for %s, and draws %v", c.Name, c.Refused, findings)
			}
		}
	}
}

func TestTheWebhookCountsOnlyForWhatItServesAndForANewJob(t *testing.T) {
	t.Parallel()
	bare := edited(soundVolcanoJob, "queue: default, minAvailable: 2, ", "", "schedulerName: volcano, ", "", "name: a, ", "")
	ignoring := edited(soundVolcanoJob, "queue:", "policies: [{event: PodFailed, action: Ignore}], queue:")
	stored := func(job string) string { return edited(job, "{name: job}", "{name: job, uid: a}") }
	const whole, mutating = "enabled: true", "enabled: true, flags: {enabled-admission: /jobs/mutate}"
	for name, c := range map[string]struct {
		admission, job string
		runs           bool
	}{
		"a bare job is filled in":          {whole, bare, true},
		"not without the webhook":          {"", bare, false},
		"not without its path":             {"enabled: true, flags: {enabled-admission: /jobs/validate}", bare, false},
		"not once it is stored":            {whole, stored(bare), false},
		"Ignore is refused":                {whole, ignoring, false},
		"the advice for it works":          {mutating, ignoring, true},
		"a stored job is refused no more":  {whole, stored(ignoring), true},
		"the tasks' minimums are the gang": {whole, edited(bare, "replicas: 2", "replicas: 2, minAvailable: 0"), false},
	} {
		if findings := checkerFor(t, webhookSpec("1.12.0", c.admission))(c.job); findings.HasErrors() == c.runs {
			t.Errorf("%s: got %v", name, findings)
		}
	}
}
