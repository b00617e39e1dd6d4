package agent

import (
	"fmt"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
)

// A reason that comes again gets an event repeatBurst times, and then once every repeatInterval.
const (
	repeatBurst    = 4
	repeatInterval = 10 * time.Minute
)

// damper keeps a flapping card from making an event of each change. The latest change waits
// for its turn, so that the last event always tells the present state.
type damper struct {
	repeats *rate.Limiter
	told    map[string]bool
	waiting *corev1.Event
	skipped int
}

func newDamper() *damper {
	return &damper{repeats: rate.NewLimiter(rate.Every(repeatInterval), repeatBurst), told: map[string]bool{}}
}

// put replaces the event that waits.
func (d *damper) put(event *corev1.Event) {
	if d.waiting != nil {
		d.skipped++
	}
	d.waiting = event
}

// take returns the event that waits if it may be sent now, or else nil.
func (d *damper) take(now time.Time) *corev1.Event {
	event := d.waiting
	if event == nil {
		return nil
	}
	if d.told[event.Reason] && !d.repeats.AllowN(now, 1) {
		return nil
	}
	if d.skipped > 0 {
		event.Message += fmt.Sprintf(" (after %d changes that have no event)", d.skipped)
	}
	d.told[event.Reason], d.waiting, d.skipped = true, nil, 0
	return event
}
