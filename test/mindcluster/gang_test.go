//go:build vendorsuite

package mindcluster

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

func readJob(t *testing.T, name string) []byte {
	manifest, err := os.ReadFile("testdata/" + name)
	testtool.Must(t, err)
	return manifest
}

// submitGang creates a job that lasts until the test ends, and returns its name.
func (s *suite) submitGang(t *testing.T, manifest []byte) string {
	applied, err := s.Apply(t.Context(), manifest)
	testtool.Must(t, err)
	job := applied[0]
	client, err := s.Resource(job.GroupVersionKind(), jobs)
	testtool.Must(t, err)
	t.Cleanup(func() {
		testtool.Must(t, client.Delete(context.Background(), job.GetName(), metav1.DeleteOptions{}))
		s.removePods(t)
	})
	return job.GetName()
}

// awaitGang waits until a job's two pods run. Each must see the driver, and just the cards that the scheduler chose.
func (s *suite) awaitGang(t *testing.T, job string, cardsPerPod int) (gang []*vendorrig.Container) {
	testtool.Eventually(t, func() error {
		s.admittedPods(t)
		gang = slices.DeleteFunc(s.Containers(), func(c *vendorrig.Container) bool {
			return c.Pod.Labels["gang"] != job || !strings.HasSuffix(c.Output(), "end\n")
		})
		if len(gang) != 2 {
			return fmt.Errorf("%d of the job's 2 pods run", len(gang))
		}
		return nil
	})
	for _, c := range gang {
		chosen := s.chosenCards(t, c.Pod)
		if len(chosen) != cardsPerPod {
			t.Errorf("%s was given the cards %v, want %d", c.Pod.Name, chosen, cardsPerPod)
		}
		want := []string{ascend.ManagerDevice, ascend.DriverDir + "/lib64/driver/libdcmi.so", "end"}
		for _, card := range chosen {
			want = append(want, fmt.Sprint(ascend.CardDevicePrefix, card))
		}
		slices.Sort(want)
		if got := slices.Sorted(strings.FieldsSeq(c.Output())); !slices.Equal(got, want) {
			t.Errorf("%s sees %v, want %v", c.Pod.Name, got, want)
		}
	}
	return gang
}

func (s *suite) volcanoJobRuns(t *testing.T) {
	s.awaitGang(t, s.submitGang(t, readJob(t, "volcano-job.yaml")), 4)
}

func (s *suite) ascendJobRuns(t *testing.T) {
	var want []string
	for _, c := range s.awaitGang(t, s.submitGang(t, readJob(t, "ascendjob.yaml")), 8) {
		for card := range 8 {
			want = append(want, s.Servers[c.Pod.Spec.NodeName].CardAddress(card).String())
		}
	}
	slices.Sort(want)
	// The trainer writes the table on its own node only.
	trainersNode := s.Servers[s.programs()[catalog.Trainer][0].Pod.Spec.NodeName]
	testtool.Eventually(t, func() error {
		got, err := rankedAddresses(trainersNode.Path("/user/mindx-dl/ranktable/jobs.whole-nodes/hccl.json"))
		if err == nil && !slices.Equal(got, want) {
			err = fmt.Errorf("the rank table has the cards %v, want %v", got, want)
		}
		return err
	})
}

func rankedAddresses(file string) (addresses []string, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var table struct {
		Servers []struct {
			Cards []struct {
				Address string `json:"device_ip"`
			} `json:"device"`
		} `json:"server_list"`
	}
	err = json.Unmarshal(text, &table)
	for _, server := range table.Servers {
		for _, card := range server.Cards {
			addresses = append(addresses, card.Address)
		}
	}
	slices.Sort(addresses)
	return addresses, err
}
