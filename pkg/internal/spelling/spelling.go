// Package spelling suggests the name that a user probably meant.
package spelling

import (
	"iter"
	"strings"
)

// Closest returns the known name nearest to a mistyped one, if any is near
// enough. Case is ignored, and a tie goes to the name that sorts first.
func Closest(typed string, known iter.Seq[string]) (closest string, found bool) {
	typed = strings.ToLower(typed)
	best := min(3, 1+len(typed)/6)
	for name := range known {
		if abs(len(name)-len(typed)) > best {
			continue
		}
		if d := distance(typed, strings.ToLower(name)); d < best || d == best && (!found || name < closest) {
			closest, found, best = name, true, d
		}
	}
	return closest, found
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b string) int {
	older, previous, current := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range previous {
		previous[j] = j
	}
	for i := range len(a) {
		current[0] = i + 1
		for j := range len(b) {
			cost := 1
			if a[i] == b[j] {
				cost = 0
			}
			current[j+1] = min(previous[j+1]+1, current[j]+1, previous[j]+cost)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				current[j+1] = min(current[j+1], older[j-1]+1)
			}
		}
		older, previous, current = previous, current, older
	}
	return previous[len(b)]
}

func abs(n int) int { return max(n, -n) }
