package nodetest

import "slices"

// pair is two nodes that run an all-reduce together.
type pair [2]string

// hardware is what the two nodes of a pair have in common.
type hardware struct {
	pool, chip string
	cards      int
}

func (s subject) hardware() hardware { return hardware{s.Pool, string(s.chip), s.Cards} }

const noPartner = "no other node of its pool, with the same cards, could be its partner"

// mostFailures is how many partners a node gets, as long as none of them has passed.
const mostFailures = 3

// tournament pairs alike nodes, round by round. A failed all-reduce does not say which of the two
// is at fault, so each then meets another node, if possible one that has passed.
type tournament struct{ entrants []*entrant }

type entrant struct {
	Result
	hardware hardware
	// met names its partners so far, and failures holds the all-reduces that failed.
	met      []string
	failures []Result
	// retired is true if it takes part no more.
	retired bool
}

func newTournament(nodes []subject) *tournament {
	t := &tournament{}
	for _, n := range nodes {
		t.entrants = append(t.entrants, &entrant{Result: n.notTested(noPartner), hardware: n.hardware()})
	}
	return t
}

func (t *tournament) entrant(name string) *entrant {
	return t.entrants[slices.IndexFunc(t.entrants, func(e *entrant) bool { return e.Node == name })]
}

// nextRound returns pairs that have no node in common, or none at the end.
func (t *tournament) nextRound() (round []pair) {
	var open, proven []*entrant
	for _, e := range t.entrants {
		switch {
		case e.retired:
		case e.Verdict == Passed:
			proven = append(proven, e)
		default:
			open = append(open, e)
		}
	}
	slices.SortStableFunc(open, func(a, b *entrant) int { return len(a.failures) - len(b.failures) })
	for len(open) > 0 {
		first := open[0]
		open = open[1:]
		for _, partners := range []*[]*entrant{&proven, &open} {
			i := slices.IndexFunc(*partners, func(e *entrant) bool { return e.hardware == first.hardware && !slices.Contains(first.met, e.Node) })
			if i >= 0 {
				round = append(round, pair{first.Node, (*partners)[i].Node})
				*partners = slices.Delete(*partners, i, i+1)
				break
			}
		}
	}
	return round
}

// record takes in the results of one pair.
func (t *tournament) record(first, second Result) {
	a, b := t.entrant(first.Node), t.entrant(second.Node)
	a.met, b.met = append(a.met, b.Node), append(b.met, a.Node)
	oneWasProven := a.Verdict == Passed || b.Verdict == Passed
	a.record(first, oneWasProven)
	b.record(second, oneWasProven)
}

func (e *entrant) record(now Result, conclusive bool) {
	if now.Stage.needsPartner() {
		e.failures = append(e.failures, now)
	}
	switch {
	case now.awaitsPartner:
	case now.Verdict == NotTested:
		// What it has shown before still holds.
		e.retired = true
		if e.Verdict == NotTested {
			e.Result = now
		}
	case now.Verdict == Failed && !now.Stage.needsPartner():
		e.Result, e.retired = now, true
	case e.Verdict == Passed:
	default:
		getsNoOtherPartner := conclusive || len(e.failures) == mostFailures
		e.Result, e.retired = now, now.Verdict == Failed && getsNoOtherPartner
	}
}

// final returns each node's verdict. Two nodes that fail only with each other have both failed.
func (t *tournament) final() (results []Result) {
	for _, e := range t.entrants {
		result := e.Result
		for _, failure := range e.failures {
			if e.Verdict == Passed && t.entrant(failure.Partner).Verdict == Passed {
				result = failure.failed(failure.Stage, "each of the two passes with another node; "+failure.Detail)
			}
		}
		results = append(results, result)
	}
	return results
}
