package kube

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Writers is how many independent writes are sent at once.
const Writers = 8

// ForEach calls do for each item, limit at a time. After the first error it
// starts no more, lets the running calls finish, and returns that error.
func ForEach[T any](ctx context.Context, items []T, limit int, do func(T) error) error {
	var group errgroup.Group
	var failed atomic.Bool
	group.SetLimit(limit)
	for _, item := range items {
		group.Go(func() error {
			if failed.Load() {
				return nil
			}
			err := context.Cause(ctx)
			if err == nil {
				err = do(item)
			}
			failed.CompareAndSwap(false, err != nil)
			return err
		})
	}
	return group.Wait()
}
