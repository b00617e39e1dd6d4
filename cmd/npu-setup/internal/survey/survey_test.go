package survey

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
)

func TestEachRowHasEitherACheckOrACommandAndThePageIsCurrent(t *testing.T) {
	ids := map[string]bool{}
	for _, section := range load().Sections {
		for _, row := range section.Rows {
			if ids[row.ID] || row.Claim == "" || row.IfWrong == "" {
				t.Errorf("%q is there twice, or lacks its claim or its consequence", row.ID)
			}
			ids[row.ID] = true
			switch checked := checks[row.ID] != nil; {
			case checked && row.Command != "":
				t.Errorf("%s has a check, so nobody sees its command", row.ID)
			case !checked && row.Command == "":
				t.Errorf("nothing settles %s", row.ID)
			}
		}
	}
	for id := range checks {
		if !ids[id] {
			t.Errorf("the check %s has no row", id)
		}
	}
	if page, err := os.ReadFile(PagePath); err != nil || string(page) != Page() {
		t.Errorf("%s is not what assumptions.yaml says; edit that, and run make generate (%v)", PagePath, err)
	}
}

func TestAHostWithNothingOfOursSettlesNothing(t *testing.T) {
	for id, finding := range Run(t.Context(), newFixture(t).options()).Findings {
		if finding.Verdict != NotSettled || finding.Seen == "" {
			t.Errorf("%s: %+v", id, finding)
		}
	}
}

func TestAHungNPUSMICostsOnlyTheRowsThatNeedIt(t *testing.T) {
	for seen, canBeKilled := range map[string]bool{"npu-smi gave no answer in time": true, "no answer within 1m0s": false} {
		f := newFixture(t)
		f.server()
		synctest.Test(t, func(t *testing.T) {
			// A lock does not count as waiting here, so the call that hangs is one that no other check shares.
			options, start, never := f.options(), time.Now(), make(chan struct{})
			defer close(never)
			options.Exec = func(ctx context.Context, c host.Command) (string, error) {
				switch {
				case len(c.Argv) < 4:
					return f.exec(ctx, c)
				case canBeKilled:
					<-ctx.Done()
				default:
					<-never
				}
				return "", ctx.Err()
			}
			findings := Run(t.Context(), options).Findings
			if took := time.Since(start); took > options.Timeout {
				t.Errorf("it took %s", took)
			}
			if got := findings["accelerator-type"]; got != notSettled(seen) {
				t.Errorf("got %+v, want %q", got, seen)
			}
			if got := findings["pci-ids"]; got.Verdict != Confirmed {
				t.Errorf("another row: %+v", got)
			}
		})
	}
}

func TestASurveyEndsThoughARealProcessNeverDoes(t *testing.T) {
	f := newFixture(t)
	f.server()
	options := f.options()
	options.Timeout = 200 * time.Millisecond
	options.Exec = func(ctx context.Context, _ host.Command) (string, error) {
		return host.Host{Root: "/"}.Run(ctx, host.Command{Argv: []string{"sleep", "3600"}})
	}
	if got := Run(t.Context(), options).Findings["driver-files"]; got.Verdict != NotSettled || !strings.Contains(got.Seen, "no answer") {
		t.Errorf("got %+v", got)
	}
}

func TestWhatTheHostSaysStaysTextInItsCell(t *testing.T) {
	const hostile = "a|b`` <img src=x> [l](u) @all\x1b[2J\r\u202e\xff"
	f := newFixture(t)
	f.Driver(hostile).File("/proc/sys/kernel/osrelease", "6.1\n# heading")
	installerPod("runtime", file("Ascend-docker-runtime"+hostile+".run", ""))(f)
	report := Run(t.Context(), f.options())
	report.Findings["pci-ids"] = refuted("x\n| forged | confirmed |" + strings.Repeat("y", 1<<20))
	text := report.Markdown()
	for _, want := range []string{
		"| runtime-image | confirmed | ```the image has Ascend-docker-runtimea\\|b`` <img src=x> [l](u) @all\\x1b[2J\\r\\u202e\ufffd.run``` |",
		"| pci-ids | **refuted** | `x\\n\\| forged \\| confirmed \\|yyy",
		"Linux 6.1\\n# heading",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
	cellBorder, rows := regexp.MustCompile(`(^|[^\\])\|`), 0
	for line := range strings.Lines(text) {
		if strings.ContainsAny(line, "\x1b\r\u202e") || len(line) > 1500 {
			t.Errorf("a line is long, or has a control character: %.200q", line)
		}
		if strings.HasPrefix(line, "|") {
			rows++
			if borders := len(cellBorder.FindAllString(line, -1)); borders != 5 {
				t.Errorf("%d borders in %q", borders, line)
			}
		}
	}
	if rows != len(checks)+2 {
		t.Errorf("%d rows for %d checks", rows, len(checks))
	}
}
