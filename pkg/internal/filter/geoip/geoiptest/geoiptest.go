// Package geoiptest writes MaxMind databases for tests.
package geoiptest

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"testing"
)

// Record holds strings of up to 28 bytes, uint32, float64, bool, and lists and records of those.
type Record map[string]any

// Write replaces a database with one that has the record for 0.0.0.0/1, which
// includes loopback, and nothing for any other address.
func Write(t testing.TB, directory, edition string, record Record) {
	t.Helper()
	const nodes, separator = 1, 16
	file := append([]byte{0, 0, nodes + separator, 0, 0, nodes}, make([]byte, separator)...)
	file = append(encode(file, record), "\xab\xcd\xefMaxMind.com"...)
	file = encode(file, Record{
		"node_count": uint32(nodes), "record_size": uint32(24), "ip_version": uint32(4),
		"binary_format_major_version": uint32(2), "database_type": edition,
	})
	path := filepath.Join(directory, edition+".mmdb")
	if err := os.WriteFile(path, file, 0o600); err != nil {
		t.Fatal(err)
	}
}

// encode starts each value with its type in three bits and its size in five.
// Types above 7 follow in a byte of their own.
func encode(dst []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		dst = append(append(dst, 2<<5|byte(len(value))), value...)
	case float64:
		dst = binary.BigEndian.AppendUint64(append(dst, 3<<5|8), math.Float64bits(value))
	case uint32:
		dst = binary.BigEndian.AppendUint32(append(dst, 6<<5|4), value)
	case bool:
		dst = append(dst, map[bool]byte{true: 1}[value], 14-7)
	case []any:
		dst = append(dst, byte(len(value)), 11-7)
		for _, element := range value {
			dst = encode(dst, element)
		}
	case Record:
		dst = append(dst, 7<<5|byte(len(value)))
		for key, element := range value {
			dst = encode(encode(dst, key), element)
		}
	}
	return dst
}
