package agent

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

func TestAFlappingCardGivesFewEventsAndTheLastOneIsTrue(t *testing.T) {
	a := &Agent{Options: Options{NodeName: "n1", Log: slog.New(slog.DiscardHandler)}, damper: newDamper()}
	p := &pass{Agent: a, now: time.Unix(1_800_000_000, 0), node: &corev1.Node{}}
	var sent []*corev1.Event
	after := func(pause time.Duration, reason string) {
		p.now = p.now.Add(pause)
		if reason != "" {
			p.recordReason(corev1.EventTypeWarning, reason, "message")
		}
		p.releaseDamped()
		sent, p.events = append(sent, p.events...), nil
	}
	for range 50 {
		after(time.Second, "NPUDevicesUnhealthy")
		after(time.Second, "NPUReady")
	}
	if want := 2 + repeatBurst; len(sent) != want {
		t.Fatalf("100 changes gave %d events, want %d", len(sent), want)
	}

	after(repeatInterval, "")
	if last := sent[len(sent)-1]; last.Reason != "NPUReady" || !strings.HasSuffix(last.Message, "(after 93 changes that have no event)") {
		t.Errorf("the last event is %s: %s", last.Reason, last.Message)
	}

	after(time.Second, "NPUDevicesUnhealthy")
	after(time.Second, "NPUDevicesMissing")
	atOnce := len(sent)
	after(time.Hour, "")
	if last := sent[len(sent)-1]; last.Reason != "NPUDevicesMissing" || len(sent) != atOnce {
		t.Errorf("a new reason must be told at once, and stay the last; got %s", last.Reason)
	}
}
