package traffic

// Root returns the authority's own certificate.
func (a *Authority) Root() Certificate { return a.root }
