package bundle

import (
	"strings"
	"testing"
)

func TestAnErrorThatTheKubeletWritesInPlaceOfALogIsMissing(t *testing.T) {
	const line = "2026-01-02T03:04:05.000000006Z started\n"
	whole := strings.Repeat(line, logBytes/len(line)+1)[:logBytes]
	for _, c := range []struct{ text, log, missing string }{
		{"", "", ""},
		{line, line, ""},
		{line + strings.TrimSpace(line), line + strings.TrimSpace(line), ""},
		{"unable to retrieve container logs for containerd://4f1c", "", "containerd://4f1c"},
		{`failed to try resolving symlinks in path "/var/log/pods/a/0.log": no such file or directory`, "", "resolving symlinks"},
		{line + "rpc error: code = Unavailable", line, "rpc error"},
		{whole, whole, "cut off at 4 MiB"},
	} {
		log, err := checkLog(c.text)
		if log != c.log || (err == nil) != (c.missing == "") {
			t.Errorf("%.80q: kept %.80q, with the error %v", c.text, log, err)
		} else if err != nil && !strings.Contains(err.Error(), c.missing) {
			t.Errorf("%.80q: %v", c.text, err)
		}
	}
}
