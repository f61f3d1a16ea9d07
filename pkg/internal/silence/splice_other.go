//go:build !linux

package silence

// Splice is never possible here.
func (*Conn) Splice([]byte, *Conn, int64) (Spliced, bool) { return Spliced{}, false }

// SpliceDescriptors returns the most descriptors that Splice holds.
func SpliceDescriptors() int { return 0 }
