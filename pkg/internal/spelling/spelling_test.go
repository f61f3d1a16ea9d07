package spelling

import (
	"slices"
	"testing"
)

func TestClosest(t *testing.T) {
	known := []string{"port", "path", "paths", "pathType", "annotations"}
	for typed, want := range map[string]string{
		"prot":       "port",
		"pathtype":   "pathType",
		"anotatoins": "annotations",
		"pathz":      "path",
		"host":       "",
		"":           "",
	} {
		if got, found := Closest(typed, slices.Values(known)); got != want || found != (want != "") {
			t.Errorf("Closest(%q) = %q, %t, want %q", typed, got, found, want)
		}
	}
}
