package openssl

import (
	"crypto/tls"
	"slices"
	"strings"
	"testing"
)

func TestParseCiphers(t *testing.T) {
	for _, test := range []struct{ list, suites, unavailable string }{
		{"ECDHE-RSA-AES128-GCM-SHA256:DHE-RSA-AES128-GCM-SHA256", "ECDHE_RSA_WITH_AES_128_GCM_SHA256", "DHE-RSA-AES128-GCM-SHA256"},
		{"EECDH+aRSA+AESGCM", "ECDHE_RSA_WITH_AES_256_GCM_SHA384 ECDHE_RSA_WITH_AES_128_GCM_SHA256", ""},
		{"!ECDSA:CHACHA20", "ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256", ""},
		{"CHACHA20:-ALL:AES128-SHA", "RSA_WITH_AES_128_CBC_SHA", ""},
		{"AES128-SHA:!SHA1:AES128-SHA", "", ""},
		{"+HIGH:AES256-SHA@SECLEVEL=1:@STRENGTH:!MD5", "RSA_WITH_AES_256_CBC_SHA", ""},
		{"HIGH:!ECDHE:!AESGCM:!SHA", "RSA_WITH_AES_128_CBC_SHA256", ""},
		{"TLS_AES_128_GCM_SHA256:RC4-SHA", "", "RC4-SHA"},
	} {
		ciphers := ParseCiphers(test.list)
		var names []string
		for _, id := range ciphers.Suites {
			names = append(names, strings.TrimPrefix(tls.CipherSuiteName(id), "TLS_"))
		}
		if strings.Join(names, " ") != test.suites || strings.Join(ciphers.Unavailable, " ") != test.unavailable {
			t.Errorf("%s gives %v without %v, want %q without %q", test.list, names, ciphers.Unavailable, test.suites, test.unavailable)
		}
	}
}

func TestAnEmptyListAllowsNoSuiteOfTLS12(t *testing.T) {
	config := ParseCiphers("DHE").Config()
	if len(config) == 0 || slices.ContainsFunc(suites, func(s suite) bool { return slices.Contains(config, s.id) }) {
		t.Errorf("the suites are %v", config)
	}
}
