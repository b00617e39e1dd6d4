package schedconf

import (
	"slices"
	"strings"
	"testing"
)

var samples = []string{
	"actions: allocate # kept\ntiers:\n- plugins:\n  - name: gang\n" +
		"  - name: volcano-npu_old\n    enablePreemptable: true\n- plugins: [{name: volcano-npu_other}]\n",
	"actions: a\ntiers: [{plugins: [&p {name: volcano-npu}, *p]}]\nconfigurations:\n",
	"actions: a\r\ntiers: [{plugins: [{name: \"volcano-npu\"}]}]\r\nconfigurations: [{name: init-params, arguments: }]\r\n",
	"actions: a\nx: &base {name: volcano-npu}\ntiers: [{plugins: [{<<: *base, enabled: true}]}]\n",
}

func TestAConfigurationThatTheSchedulerWouldTripOnIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"tiers: [{plugins: [{name: a}]}]":                         "no actions",
		"actions: [a]\ntiers: []":                                 "line 1: unexpected seq",
		"actions: a":                                              "no tiers",
		"actions: a\ntiers: [{plugins: [gang]}]":                  "line 2",
		"actions: a\ntiers: [{plugins: [{enabled: true}]}]":       "has no name",
		"actions: a\ntiers: [{plugins: [{name: a}, {name: a}]}]":  "listed twice",
		"actions: a\nactions: b\ntiers: [{plugins: [{name: a}]}]": "already defined",
		"actions: a\n\ttiers: []":                                 "not YAML",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestEachSampleHasItsPluginFound(t *testing.T) {
	for _, text := range samples {
		if config, err := Parse(text); err != nil || len(config.PluginNames()) == 0 {
			t.Errorf("%q: no plugin found (%v)", text, err)
		}
	}
}

// Whatever parses must, once edited, read back with the edits.
func FuzzEdit(f *testing.F) {
	for _, text := range samples {
		f.Add(text)
	}
	names := []string{"volcano-npu_a", "volcano-npu_b"}
	edit := func(c *Config) (string, error) {
		c.NamePlugin(names)
		c.SetParam("key", "true")
		c.QuoteParams()
		return c.Text()
	}
	f.Fuzz(func(t *testing.T, text string) {
		config, err := Parse(text)
		if err != nil {
			return
		}
		hadPlugin := len(config.PluginNames()) > 0
		edited, err := edit(config)
		if err != nil {
			return // Reported to the user, and nothing is rendered.
		}
		if config, err = Parse(edited); err != nil {
			t.Fatalf("%q does not read back: %v", edited, err)
		}
		misnamed := hadPlugin && !slices.Equal(config.PluginNames(), names)
		if config.Param("key") != "true" || misnamed {
			t.Fatalf("%q lacks the edits", edited)
		}
	})
}
