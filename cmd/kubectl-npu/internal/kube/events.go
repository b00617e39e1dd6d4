package kube

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Events lists the events that match a field selector, the oldest first; namespace "" means all.
func (c *Client) Events(ctx context.Context, namespace, selector string) ([]*corev1.Event, error) {
	events, err := All[*corev1.Event](ctx, c.CoreV1().Events(namespace).List, metav1.ListOptions{FieldSelector: selector})
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return LastSeen(a).Compare(LastSeen(b)) })
	return events, err
}

// LastSeen is when an event last happened. Each of the two event APIs keeps that in a field of its own.
func LastSeen(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.CreationTimestamp.Time
}
