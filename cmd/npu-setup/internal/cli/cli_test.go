package cli

import (
	"strings"
	"testing"
)

func TestWrongUsageIsNamedAndExitsWithTwo(t *testing.T) {
	t.Setenv("DRIVER_VERSION", "25.3.RC1")
	root := "--host-root=" + t.TempDir()
	for args, want := range map[string]string{
		"driver --source=online":                         "one of auto, local",
		"driver --log-level=loud":                        "one of debug",
		"driver --driver-path=Ascend":                    "must be absolute",
		"driver --interval=0s":                           "at least 1s",
		"driver --host-root=":                            "not a directory",
		`driver --package={"chip":"910b"}`:               `chip "910b" is not one of`,
		`driver --package={"chip":"910B","arch":"x86"}`:  "amd64 or arm64",
		`driver --package={"chip":"910B","checksum":""}`: "unknown field",
		`driver --package={"chip":"910B","arch":"arm64","url":"http://m.invalid/a.zip"}`:                "https, or http with a sha256",
		`driver --package={"chip":"910B","arch":"arm64","url":"https://m.invalid/a.zip","sha256":"ab"}`: "64 hexadecimal",
		"runtime":                               "endpoint",
		"runtime --endpoint=/s --handler=runc":  "other than runc",
		"runtime --endpoint=/s --handler=a.b":   "DNS label",
		"runtime --endpoint=/s --restart=soon":  "idle, always, never",
		"mindio ttp":                            `invalid argument "ttp"`,
		"sharing":                               `"layout" not set`,
		"sharing --layout=":                     "none gives whole cards",
		"sharing --layout=static=2xvir03":       `"vir03" is not a template`,
		"sharing --layout=soft --chip=910b":     `"910b" is none of`,
		"sharing --layout=soft --driver-path=a": "must be absolute",
	} {
		var output strings.Builder
		code := Run(t.Context(), append([]string{root}, strings.Fields(args+" --once")...), &output, &output)
		if code != 2 || !strings.Contains(output.String(), want) {
			t.Errorf("%s: exit %d, %s", args, code, &output)
		}
	}
}

func TestTheDriverNeedsAVersion(t *testing.T) {
	t.Setenv("DRIVER_VERSION", "")
	var output strings.Builder
	code := Run(t.Context(), []string{"driver", "--once", "--host-root=" + t.TempDir()}, &output, &output)
	if code != 2 || !strings.Contains(output.String(), "DRIVER_VERSION") {
		t.Errorf("exit %d, %s", code, &output)
	}
}
