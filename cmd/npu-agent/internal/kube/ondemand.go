package kube

import "context"

// OnDemand runs a Mirror only while it is needed. It is for one goroutine.
type OnDemand[T Object] struct {
	// New makes the mirror, and Go starts a function that must end before the program does.
	New func() *Mirror[T]
	Go  func(func())

	mirror *Mirror[T]
	stop   func()
}

// Get starts the mirror if it does not run.
func (d *OnDemand[T]) Get(ctx context.Context) *Mirror[T] {
	if d.mirror == nil {
		mirror := d.New()
		ctx, d.stop = context.WithCancel(ctx)
		d.mirror = mirror
		d.Go(func() { mirror.Run(ctx) })
	}
	return d.mirror
}

// Stop ends the watch, and drops the objects.
func (d *OnDemand[T]) Stop() {
	if d.mirror != nil {
		d.stop()
		d.mirror = nil
	}
}
