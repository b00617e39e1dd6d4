package bundle

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func TestCredentialsAreBlankedAndTheRestIsKept(t *testing.T) {
	for in, want := range map[string]string{
		`{name: REGISTRY_PASSWORD, value: hunter2}`:                   `{name: REGISTRY_PASSWORD, value: REDACTED}`,
		`{name: OBS_SK, value: abc}`:                                  `{name: OBS_SK, value: REDACTED}`,
		`{name: DRIVER_VERSION, value: 25.5.0}`:                       `{name: DRIVER_VERSION, value: 25.5.0}`,
		`{name: TOKEN, valueFrom: {secretKeyRef: {name: a, key: b}}}`: `{name: TOKEN, valueFrom: {secretKeyRef: {name: a, key: b}}}`,
		`["http://ann:p@ss@proxy.example:3128"]`:                      `["http://REDACTED@proxy.example:3128"]`,
		`["https://obs.example/driver.zip?Signature=abc&Expires=1"]`:  `["https://obs.example/driver.zip?REDACTED"]`,
		`[--token=abc, --api-key, def, --port, "80"]`:                 `[--token=REDACTED, --api-key, REDACTED, --port, "80"]`,
		`['sent Bearer eyJhbGciOi.abc', '{"password": "abc"}']`:       `['sent Bearer REDACTED', '{"password": "REDACTED"}']`,
		`["registry.example/noded@sha256:ab", "unix:///run/a.sock"]`:  `["registry.example/noded@sha256:ab", "unix:///run/a.sock"]`,

		`{annotations: {kubectl.kubernetes.io/last-applied-configuration: x, a: b}, managedFields: []}`: `{annotations: {a: b}}`,
	} {
		var value, expected any
		if err := yaml.Unmarshal([]byte(in), &value); err != nil {
			t.Fatal(err)
		}
		if err := yaml.Unmarshal([]byte(want), &expected); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(expected, redact(value)); diff != "" {
			t.Errorf("%s:\n%s", in, diff)
		}
	}
}
