package finding

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestName bounds the work spent on a key that cannot be a misspelt name.
const longestName = 64

// Nearest returns the name that is closest to word, ignoring case; the first
// of them on a tie.
func Nearest(word string, names []string) string {
	word = strings.ToLower(word[:min(len(word), longestName)])
	best, bestDistance := "", 0
	for _, name := range names {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(name))
		if best == "" || distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	return best
}
