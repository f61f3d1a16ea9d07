package upstream

import (
	"cmp"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

const pointsPerMember = 160

// ring is a consistent hash with the very points of lua-resty-balancer, so that
// a key stays on its pod when ingress-nginx hands over. Each point of a member
// is the CRC-32 of its name and its previous point.
type ring []point

type point struct {
	hash   uint32
	member int
}

func newRing(names []string) ring {
	points := make(ring, 0, len(names)*pointsPerMember)
	for member, name := range names {
		base, hash := crc32.ChecksumIEEE([]byte(name)), uint32(0)
		var previous [4]byte
		for range pointsPerMember {
			binary.LittleEndian.PutUint32(previous[:], hash)
			hash = crc32.Update(base, crc32.IEEETable, previous[:])
			points = append(points, point{hash, member})
		}
	}
	slices.SortFunc(points, func(a, b point) int { return cmp.Or(cmp.Compare(a.hash, b.hash), a.member-b.member) })
	return points
}

// find returns the member of the first point at or after the key's hash.
func (r ring) find(key []byte) int {
	index, _ := slices.BinarySearchFunc(r, crc32.ChecksumIEEE(key), func(p point, hash uint32) int {
		return cmp.Compare(p.hash, hash)
	})
	return r[index%len(r)].member
}
