package nginx

import (
	"crypto/md5" //nolint:gosec // The cookie's format is ingress-nginx's, and guards nothing.
	"encoding/hex"
)

var affinityFeature = feature{
	title: "Session affinity",
}

// affinityTag ends the cookie's value, and tells a canary's clients from those of its main backend.
func affinityTag(label string) string { return md5Hex(md5Hex(label) + label) }

func md5Hex(text string) string {
	sum := md5.Sum([]byte(text)) //nolint:gosec // See the import.
	return hex.EncodeToString(sum[:])
}
