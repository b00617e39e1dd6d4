package status

import "strings"

// colour is the parameter of a terminal's sequence that selects one.
type colour string

const (
	plain  colour = ""
	red    colour = "1;31"
	green  colour = "1;32"
	yellow colour = "1;33"
	cyan   colour = "36"
)

func (s Style) paint(c colour, text string) string {
	if !s.Colour || c == plain {
		return text
	}
	return "\x1b[" + string(c) + "m" + text + "\x1b[0m"
}

// symbols differ in shape, so that colour only adds to them.
var symbols = []struct {
	state         CardState
	symbol, title string
	colour        colour
}{
	{Free, ".", "free", green},
	{InUse, "#", "in use", cyan},
	{Faulty, "X", "faulty", red},
	{HeldBack, "!", "held back", yellow},
	{Missing, "?", "missing", red},
}

// A map has a gap after every cardsInGroup, and ends at shownCards.
const cardsInGroup, shownCards = 4, 32

// cardMap has one symbol for each card.
func (s Style) cardMap(cards cardList) string {
	if len(cards) == 0 {
		return "-"
	}
	var text strings.Builder
	for i, card := range cards {
		if i > 0 && i%cardsInGroup == 0 {
			text.WriteString(" ")
		}
		if i == shownCards {
			return text.String() + "and more"
		}
		for _, known := range symbols {
			if known.state == card.State {
				text.WriteString(s.paint(known.colour, known.symbol))
			}
		}
	}
	return text.String()
}

func (s Style) legend() string {
	parts := []string{"Cards:"}
	for _, known := range symbols {
		parts = append(parts, s.paint(known.colour, known.symbol)+" "+known.title)
	}
	return strings.Join(parts, "  ")
}

func (c CardState) title() string {
	for _, known := range symbols {
		if known.state == c {
			return known.title
		}
	}
	return string(c)
}
