// Package interleave runs commands against an API server in memory, on a simulated clock, so that a
// seeded test can change the cluster, or let another run in, between any two of their requests.
//
//	interleave.Seeds(t, 100, func(t *testing.T, c *interleave.Cluster) {
//		c.Put(objects...)
//		c.Before = func(interleave.Request) { /* now and then, change something */ }
//		c.Wrote = func(r interleave.Request, before, after interleave.Object) { /* check it */ }
//		c.Every(time.Second, kubelet)
//		run := c.Start("first", func(ctx context.Context, config *rest.Config, out *interleave.Process) error { ... })
//		...
//	})
//
// The hooks and Every's functions run one at a time, with the cluster locked. Elsewhere, once
// something has been started, touch the cluster and Rand only inside Do.
//
// The server has no admission, defaults, watches or controllers. Those that matter are the test's to play.
package interleave

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"
)

// Cluster is the API server of one seed.
type Cluster struct {
	Rand *rand.Rand
	// Before is called when a request arrives.
	Before func(Request)
	// Wrote is called when a request has changed an object. One of the two is nil for a creation or a removal.
	Wrote func(r Request, before, after Object)
	// Answer, if it returns an answer or an error, replaces the server's. It serves subresources such as
	// logs and evictions, and refusals. An answer is an API object, or []byte.
	Answer func(Request) (any, error)
	// Trouble is how often requests go wrong.
	Trouble Trouble

	t       *testing.T
	seed    uint64
	mu      sync.Mutex
	stores  []*store
	version int
	sent    map[string]uint64
	began   time.Time
	trace   []string
	ended   context.Context
	running sync.WaitGroup
}

// Seeds runs test once for each seed, as the subtests 0, 1, 2 and so on. INTERLEAVE_SEEDS replaces
// their number. A failure prints what led to it, and ends the search.
func Seeds(t *testing.T, seeds int, test func(*testing.T, *Cluster)) {
	t.Helper()
	if text, set := os.LookupEnv("INTERLEAVE_SEEDS"); set {
		var err error
		if seeds, err = strconv.Atoi(text); err != nil {
			t.Fatal("INTERLEAVE_SEEDS:", err)
		}
	}
	for seed := range uint64(seeds) {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { Run(t, seed, test) }) {
			return
		}
	}
}

// Run runs test with one seed. When it returns, whatever it has started is ended.
func Run(t *testing.T, seed uint64, test func(*testing.T, *Cluster)) {
	synctest.Test(t, func(t *testing.T) {
		ended, end := context.WithCancel(t.Context())
		c := &Cluster{
			Rand: rand.New(rand.NewPCG(seed, 0)), t: t, seed: seed, stores: builtInStores(), sent: map[string]uint64{},
			began: time.Now(), ended: ended,
		}
		defer func() {
			end()
			c.running.Wait()
			if t.Failed() {
				t.Log("what happened:\n" + strings.Join(c.trace, "\n"))
			}
		}()
		test(t, c)
	})
}

// Do calls do with the cluster locked.
func (c *Cluster) Do(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// Chance is true with that probability.
func (c *Cluster) Chance(probability float64) bool { return c.Rand.Float64() < probability }

// Notef adds a line to what a failure prints. The cluster must be locked.
func (c *Cluster) Notef(format string, args ...any) {
	c.trace = append(c.trace, fmt.Sprintf("%8.2fs ", time.Since(c.began).Seconds())+fmt.Sprintf(format, args...))
}

// Failf fails the test, and marks the place in what is printed. The cluster must be locked.
func (c *Cluster) Failf(format string, args ...any) {
	c.t.Helper()
	c.Notef("FAILURE: "+format, args...)
	c.t.Errorf(format, args...)
}

// Every calls do at that interval until the test ends.
func (c *Cluster) Every(interval time.Duration, do func()) {
	c.running.Go(func() {
		for sleep(c.ended, interval) == nil {
			c.Do(do)
		}
	})
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(duration):
		return nil
	}
}

// Process is one run of a command.
type Process struct {
	Name string
	// Interrupt ends the command's context, as Ctrl-C does.
	Interrupt func()

	cluster *Cluster
	killed  bool
	done    chan struct{}
	err     error
	output  strings.Builder
}

// Start runs a command, which reaches the cluster through config and prints to its Process. Each needs a name of its own.
func (c *Cluster) Start(name string, command func(context.Context, *rest.Config, *Process) error) *Process {
	ctx, interrupt := context.WithCancel(c.ended)
	p := &Process{Name: name, Interrupt: interrupt, cluster: c, done: make(chan struct{})}
	config := &rest.Config{Host: "http://interleave.invalid", Transport: transport{p}, QPS: -1}
	c.running.Go(func() {
		defer close(p.done)
		defer interrupt()
		p.err = command(ctx, config, p)
		c.Do(func() { c.Notef("%s ends: %v", name, p.err) })
	})
	return p
}

// Kill ends the command with no chance to clean up: no later request of its arrives. The cluster must be locked.
func (p *Process) Kill() {
	p.killed = true
	p.Interrupt()
}

// Ended says whether the command has returned.
func (p *Process) Ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// Wait returns the command's result. It fails the test if there is none within that much simulated time.
func (p *Process) Wait(limit time.Duration) error {
	p.cluster.t.Helper()
	select {
	case <-p.done:
	case <-time.After(limit):
		p.cluster.t.Fatalf("%s has not ended after %s", p.Name, limit)
	}
	return p.err
}

// Write takes what the command prints.
func (p *Process) Write(text []byte) (int, error) {
	p.cluster.Do(func() {
		p.output.Write(text)
		p.cluster.Notef("%s says: %s", p.Name, strings.TrimSpace(string(text)))
	})
	return len(text), nil
}

// Output is what the command has printed. The cluster must be locked while it runs.
func (p *Process) Output() string { return p.output.String() }
