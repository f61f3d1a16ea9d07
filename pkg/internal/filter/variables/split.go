package variables

import (
	"encoding/binary"
	"math"

	"lintel.dev/lintel/pkg/internal/exchange"
)

// WholeShare is the sum of shares that takes every subject.
const WholeShare = 10000

// Split deals subjects into shares by nginx's hash, so that each client stays
// in its share across a migration.
type Split struct {
	Shares []Share `json:"shares,omitempty"`
	Rest   string  `json:"rest,omitempty"`
}

// Share takes Size subjects of every WholeShare.
type Share struct {
	Size  uint32 `json:"size"`
	Value string `json:"value,omitempty"`
}

func (s *Split) lookup(_ *exchange.Exchange, subject []byte) []byte {
	hash, bound := uint64(murmur2(subject)), uint64(0)
	for _, share := range s.Shares {
		if bound += uint64(share.Size) * math.MaxUint32 / WholeShare; hash < bound {
			return []byte(share.Value)
		}
	}
	return []byte(s.Rest)
}

// murmur2 is the 32-bit MurmurHash2 with a seed of zero.
func murmur2(data []byte) uint32 {
	const m = 0x5bd1e995
	hash := uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * m
		hash = hash*m ^ (k^k>>24)*m
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		hash = (hash ^ binary.LittleEndian.Uint32(tail[:])) * m
	}
	hash = (hash ^ hash>>13) * m
	return hash ^ hash>>15
}
