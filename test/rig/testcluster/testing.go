package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// New starts a cluster that stops when the test ends. If a program is not
// installed the test is skipped, or fails when CI=true.
func New(tb testing.TB, options Options) *Cluster {
	tb.Helper()
	testtool.Integration(tb)
	c, err := Start(tb.Context(), options)
	check(tb, err)
	tb.Cleanup(func() { testtool.Must(tb, c.Stop()) })
	return c
}

// Shared is one cluster for all the tests of a package.
type Shared struct {
	Options Options
	// Setup, if set, prepares the cluster once, before the first test gets it.
	Setup func(context.Context, *Cluster) error

	once    sync.Once
	cluster *Cluster
	err     error
}

// Get returns the cluster, and starts it on first use. If a program is not
// installed the test is skipped, or fails when CI=true.
func (s *Shared) Get(tb testing.TB) *Cluster {
	tb.Helper()
	testtool.Integration(tb)
	s.once.Do(func() {
		s.cluster, s.err = Start(context.Background(), s.Options)
		if s.err == nil && s.Setup != nil {
			s.err = s.Setup(context.Background(), s.cluster)
		}
	})
	check(tb, s.err)
	return s.cluster
}

// Run runs the tests, stops the cluster if one of them started it, and returns
// the exit code.
func (s *Shared) Run(m *testing.M) int {
	code := m.Run()
	if s.cluster != nil {
		if err := s.cluster.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stop the cluster:", err)
			return 1
		}
	}
	return code
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if errors.Is(err, testtool.ErrMissing) {
		testtool.Unavailable(tb, err)
	}
	testtool.Must(tb, err)
}
