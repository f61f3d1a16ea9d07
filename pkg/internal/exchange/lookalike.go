package exchange

// DelLookalikes removes the fields that differ from name only in punctuation,
// such as an underscore for a hyphen. CGI and its heirs cannot tell those
// from name, so a client could forge a trusted header with one.
func (h *Header) DelLookalikes(name string) {
	h.DelFunc(func(field Field) bool { return alike(field.Name, name) && !field.Is(name) })
}

func alike(a []byte, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if lower(a[i]) != lower(b[i]) && (isAlphanumeric(a[i]) || isAlphanumeric(b[i])) {
			return false
		}
	}
	return true
}
