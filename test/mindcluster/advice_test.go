//go:build vendorsuite

package mindcluster

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

// This file does what "kubectl npu status" advises for a card that is held back.

var editAdvice = regexp.MustCompile(`the key ([\w-]+).*kubectl -n (\S+) edit configmap (\S+)$`)

// followAdvice edits the key and the ConfigMap that status names for a problem of a server.
func (s *suite) followAdvice(t *testing.T, server, code string, edit func(string) string) {
	report, err := s.status(t, server)
	testtool.Must(t, err)
	var match []string
	for _, problem := range report.Problems {
		if problem.Code == code {
			match = editAdvice.FindStringSubmatch(problem.Next)
		}
	}
	if match == nil {
		t.Fatalf("status advises no edit for %s: %+v", code, report.Problems)
	}
	key, configMaps, name := match[1], s.Client.CoreV1().ConfigMaps(match[2]), match[3]
	testtool.Must(t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		configMap, err := configMaps.Get(t.Context(), name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		configMap.Data[key] = edit(configMap.Data[key])
		_, err = configMaps.Update(t.Context(), configMap, metav1.UpdateOptions{})
		return err
	}))
}

func without(names []string, card string) []string {
	return slices.DeleteFunc(names, func(name string) bool { return name == card })
}

func (s *suite) releaseFromPlugin(card string) func(*testing.T, *vendorrig.Server) {
	return func(t *testing.T, server *vendorrig.Server) {
		s.followAdvice(t, server.Name, "DevicesUnhealthy", func(list string) string {
			return strings.Join(without(strings.Split(list, ","), card), ",")
		})
	}
}

func (s *suite) releaseFromClusterD(card string) func(*testing.T, *vendorrig.Server) {
	return func(t *testing.T, server *vendorrig.Server) {
		s.followAdvice(t, server.Name, "CardsIsolated", func(text string) string {
			var entry struct {
				Total  []string
				Detail json.RawMessage
			}
			testtool.Must(t, json.Unmarshal([]byte(text), &entry))
			entry.Total = without(entry.Total, card)
			edited, err := json.Marshal(entry)
			testtool.Must(t, err)
			return string(edited)
		})
	}
}
