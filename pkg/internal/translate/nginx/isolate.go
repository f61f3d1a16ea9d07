package nginx

import (
	"fmt"

	"lintel.dev/lintel/pkg/internal/finding"
)

// isolate runs a feature's hook, and turns its panic into a finding. Without
// this, one Ingress could stop every replica of the controller, again at each start.
func isolate[T any](f *feature, hook func(T), argument T, about finding.Object, fail func(finding.Finding)) {
	if hook == nil {
		return
	}
	defer func() {
		if cause := recover(); cause != nil {
			fail(place{object: about}.differing().invalid(
				fmt.Sprintf("Lintel failed on it (%s: %v)", f.title, cause), "report this fault, with the manifest"))
		}
	}()
	hook(argument)
}
