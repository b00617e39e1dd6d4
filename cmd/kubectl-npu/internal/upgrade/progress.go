package upgrade

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/npu-render/npu-render/cmd/internal/words"
)

// standing is where a node of the plan stands.
type standing int

const (
	isWaiting standing = iota
	isHeld
	isDone
	isPassedOver
)

// reminder is how often the progress line is repeated, so that a long wait does not look like a hang.
const reminder = 10 * time.Minute

// tally prints the progress line. Each is a whole line, with nothing that only a terminal understands.
type tally struct {
	mu    sync.Mutex
	say   func(string)
	nodes map[string]standing
}

func newTally(targets []target, say func(string)) *tally {
	t := &tally{say: say, nodes: map[string]standing{}}
	for _, target := range targets {
		t.nodes[target.Name] = isWaiting
		if target.held != nil {
			t.nodes[target.Name] = isHeld
		}
	}
	return t
}

func (t *tally) set(name string, now standing) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.nodes[name] != now {
		t.nodes[name] = now
		t.say(t.line())
	}
}

func (t *tally) print() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.say(t.line())
}

// remind prints the line now and then, until ctx ends.
func (t *tally) remind(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(reminder):
			t.print()
		}
	}
}

func (t *tally) line() string {
	names := map[standing][]string{}
	for name, standing := range t.nodes {
		names[standing] = append(names[standing], name)
	}
	line := fmt.Sprintf("progress: %d of %d done, %d held, %d waiting",
		len(names[isDone]), len(t.nodes), len(names[isHeld]), len(names[isWaiting]))
	if count := len(names[isPassedOver]); count > 0 {
		line += fmt.Sprintf(", %d passed over", count)
	}
	if len(names[isHeld]) > 0 {
		slices.Sort(names[isHeld])
		line += "; held: " + words.Some(names[isHeld])
	}
	return line
}
