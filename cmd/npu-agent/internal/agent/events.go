package agent

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/kube"
)

// maxPendingEvents bounds the queue while events cannot be sent. The oldest go first.
const maxPendingEvents = 8

// record logs a transition that has been written, and queues its event.
func (p *pass) record(eventType, reason, message string) {
	p.queue(p.transition(eventType, reason, message))
}

// recordReason is record for a change of the condition's reason, whose events are damped.
func (p *pass) recordReason(eventType, reason, message string) {
	p.damper.put(p.transition(eventType, reason, message))
	p.releaseDamped()
}

func (p *pass) releaseDamped() {
	if event := p.damper.take(p.now); event != nil {
		p.queue(event)
	}
}

func (p *pass) queue(event *corev1.Event) {
	p.events = append(p.events[max(len(p.events)-maxPendingEvents+1, 0):], event)
}

// transition logs a transition and returns its event.
func (p *pass) transition(eventType, reason, message string) *corev1.Event {
	p.Log.Info("transition", "reason", reason, "message", message)
	const nameRoom = 230 // An event's name has at most 253 characters.
	prefix := strings.TrimRight(p.NodeName[:min(len(p.NodeName), nameRoom)], ".-")
	return &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: fmt.Sprintf("%s.%x", prefix, time.Now().UnixNano())},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: p.NodeName, UID: p.node.UID},
		Type:           eventType, Reason: reason, Message: message, Count: 1,
		FirstTimestamp: metav1.NewTime(p.now), LastTimestamp: metav1.NewTime(p.now),
		Source: corev1.EventSource{Component: kube.FieldManager, Host: p.NodeName},
	}
}

func (p *pass) sendEvents(ctx context.Context) error {
	p.releaseDamped()
	for ; len(p.events) > 0; p.events = p.events[1:] {
		if err := p.client.CreateEvent(ctx, p.events[0]); err != nil {
			return err
		}
	}
	return nil
}
