//go:build vendorsuite

package mindcluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

// This file asks the real scheduler which cards it will use, by giving it a job for each.

// quietRounds is how many pods in a row the scheduler must place elsewhere, with no other
// pod placed meanwhile, before the rest count as refused. Unlike a wait, this holds on a slow machine.
const quietRounds = 3

const volcano = "volcano"

// roundsQueue holds the pods that need no card. A queue admits none while its jobs wait for more cards than there are.
const roundsQueue = "rounds"

// labelOpen keeps a server's jobs waiting until all of them exist, so that the scheduler places them in one round. In a later
// round it may go by a list of free cards that the device plugin wrote too early, and give one card to two pods.
const labelOpen = "example.com/open"

// jobsPerCard is how many jobs one of a server's cards takes.
func jobsPerCard(server vendorrig.Hardware) int {
	if server.Chip == ascend.Chip310P {
		return shares
	}
	return 1
}

// cardName matches a card, or a share of one, in the vendor's lists.
var cardName = regexp.MustCompile(`Ascend[0-9A-Z]+-(\d+)`)

func cardNumbers(list string) (numbers []int) {
	for _, match := range cardName.FindAllStringSubmatch(list, -1) {
		number, _ := strconv.Atoi(match[1]) // The pattern admits only digits.
		numbers = append(numbers, number)
	}
	return numbers
}

func (s *suite) chosenCards(t *testing.T, pod *corev1.Pod) []int {
	cards := cardNumbers(s.Servers[pod.Spec.NodeName].Chosen(pod))
	if len(cards) == 0 {
		t.Errorf("%s was placed without a card", pod.Name)
	}
	return cards
}

// submit creates a job of one pod for a server. It asks for one card, if the server has any.
func (s *suite) submit(t *testing.T, server vendorrig.Hardware) *corev1.Pod {
	container := corev1.Container{Name: "job", Image: vendorrig.NotRun}
	selector := map[string]string{corev1.LabelHostname: server.Name}
	queue := roundsQueue
	if server.Cards > 0 {
		container.Resources.Limits = corev1.ResourceList{corev1.ResourceName(server.Chip.Resource()): resource.MustParse("1")}
		queue, selector[labelOpen] = "default", "true"
	}
	scheduler := volcano
	if jobsPerCard(server) > 1 {
		scheduler = corev1.DefaultSchedulerName
	}
	if server.Chip == ascend.Chip910B {
		selector[ascend.LabelAcceleratorType] = "module-910b-8"
	}
	pod, err := s.Client.CoreV1().Pods(jobs).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			GenerateName: server.Name + "-", Annotations: map[string]string{"scheduling.volcano.sh/queue-name": queue},
		},
		Spec: corev1.PodSpec{
			SchedulerName: scheduler, NodeSelector: selector, AutomountServiceAccountToken: new(false), Containers: []corev1.Container{container},
		},
	}, metav1.CreateOptions{})
	testtool.Must(t, err)
	return pod
}

// awaitSchedulerRound returns once the scheduler has placed a new pod that needs no card.
func (s *suite) awaitSchedulerRound(t *testing.T) {
	name := s.submit(t, s.Servers[control].Hardware).Name
	testtool.Eventually(t, func() error {
		pod, err := s.Client.CoreV1().Pods(jobs).Get(t.Context(), name, metav1.GetOptions{})
		if err == nil && pod.Spec.NodeName == "" {
			err = errors.New("the scheduler does not place a pod that needs no card")
		}
		return err
	})
}

// fillEveryCard submits a job for every card and share, and returns the cards that got one, by
// server. A card is listed once for each of its jobs. The jobs are gone when it returns.
func (s *suite) fillEveryCard(t *testing.T) map[string][]int {
	defer s.removePods(t)
	s.labelServers(t, "false")
	s.awaitSchedulerRound(t) // It has now read the label, and what the vendor's programs have published.
	for _, server := range hardware {
		for range server.Cards * jobsPerCard(server) {
			s.submit(t, server)
		}
	}
	s.awaitSchedulerRound(t)
	s.labelServers(t, "true")
	var placed []corev1.Pod
	for quiet := 0; quiet < quietRounds; quiet++ {
		s.awaitSchedulerRound(t)
		before := len(placed)
		if placed = s.admittedPods(t); len(placed) != before {
			quiet = -1
		}
	}
	cards := map[string][]int{}
	for _, pod := range placed {
		cards[pod.Spec.NodeName] = append(cards[pod.Spec.NodeName], s.chosenCards(t, &pod)...)
		slices.Sort(cards[pod.Spec.NodeName])
	}
	return cards
}

func (s *suite) labelServers(t *testing.T, open string) {
	patch := fmt.Appendf(nil, `{"metadata": {"labels": {%q: %q}}}`, labelOpen, open)
	for name := range s.Servers {
		_, err := s.Client.CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{})
		testtool.Must(t, err)
	}
}

// admittedPods lists the jobs that are placed on servers with cards, once the device plugin has let them all in.
func (s *suite) admittedPods(t *testing.T) (placed []corev1.Pod) {
	testtool.Eventually(t, func() error {
		onCards := metav1.ListOptions{FieldSelector: "spec.nodeName!=,spec.nodeName!=" + control}
		pods, err := s.Client.CoreV1().Pods(jobs).List(t.Context(), onCards)
		if err != nil {
			return err
		}
		placed = pods.Items
		for _, pod := range placed {
			if pod.Status.Phase == corev1.PodFailed {
				t.Fatalf("%s was placed, and then failed: %s", pod.Name, cmp.Or(pod.Status.Message, "its log is below"))
			}
			if pod.Status.Phase != corev1.PodRunning {
				return fmt.Errorf("%s is placed, and does not run", pod.Name)
			}
		}
		return nil
	})
	return placed
}

// removePods deletes every job's pods, and waits until they are gone. It also works after the test has ended.
func (s *suite) removePods(t *testing.T) {
	ctx, pods := context.Background(), s.Client.CoreV1().Pods(jobs)
	testtool.Must(t, pods.DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	testtool.Must(t, testtool.Poll(ctx, func() error {
		left, err := pods.List(ctx, metav1.ListOptions{})
		if err == nil && len(left.Items) > 0 {
			err = fmt.Errorf("%s is still there", left.Items[0].Name)
		}
		return err
	}))
}
