package tenant_test

import (
	"testing"

	"lintel.dev/lintel/pkg/internal/tenant"
)

func TestLocalAddressesAreRefused(t *testing.T) {
	for address, local := range map[string]bool{
		"127.0.0.1:80": true, "127.9.9.9:80": true, "[::1]:80": true, "[::ffff:127.0.0.1]:80": true, "0.0.0.0:80": true, "[::]:80": true,
		"169.254.1.1:80": true, "[fe80::1%eth0]:80": true, "not-an-address:80": true,
		"192.0.2.1:80": false, "[2001:db8::1]:80": false,
	} {
		if err := tenant.RefuseLocal("tcp", address, nil); (err != nil) != local {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
