package exchange

import (
	"bytes"
	"slices"
)

// Gave reports whether a field of the response is the backend's own, as against
// one that the proxy added, such as an affinity cookie.
func (u *Upstream) Gave(field Field) bool {
	return slices.ContainsFunc(u.Header.fields, func(given Field) bool {
		return bytes.Equal(given.Value, field.Value) && EqualFold(given.Name, field.Name)
	})
}
