package vars

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"math/big"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/exchange"
)

func TestTLSVariablesAreSpelledAsInOpenSSL(t *testing.T) {
	attribute := func(value string, id ...int) pkix.AttributeTypeAndValue {
		return pkix.AttributeTypeAndValue{Type: id, Value: value}
	}
	subject, err := asn1.Marshal(pkix.RDNSequence{
		{attribute("Thé, Inc./EU", 2, 5, 4, 10)},
		{attribute("ada", 2, 5, 4, 3), attribute("ada@tea.test", 1, 2, 840, 113549, 1, 9, 1)},
		{attribute("x", 1, 2, 3)},
	})
	if err != nil {
		t.Fatal(err)
	}
	x := exchange.New(t.Context(), &exchange.Conn{TLS: &tls.ConnectionState{
		Version: tls.VersionTLS12, CipherSuite: tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256, CurveID: tls.CurveP256, DidResume: true,
		PeerCertificates: []*x509.Certificate{{
			Raw: []byte("abc"), RawSubject: subject, SerialNumber: big.NewInt(0xabc),
			NotBefore: time.Date(2020, 3, 4, 5, 6, 7, 0, time.UTC), NotAfter: time.Now().Add(60 * time.Hour),
		}},
	}}, nil)
	defer x.Release()
	check := func(want map[string]string) {
		t.Helper()
		for name, value := range want {
			if got := string(Lookup(name)(nil, x)); got != value {
				t.Errorf("$%s = %q, want %q", name, got, value)
			}
		}
	}
	// No filter has looked at the certificate yet.
	check(map[string]string{
		"ssl_protocol": "TLSv1.2", "ssl_cipher": "ECDHE-RSA-AES128-GCM-SHA256", "ssl_curve": "prime256v1", "ssl_session_reused": "r",
		"ssl_client_verify": "NONE", "ssl_client_s_dn": "",
	})
	x.Vars.Set(ClientVerify, []byte("SUCCESS"))
	check(map[string]string{
		"ssl_client_verify":       "SUCCESS",
		"ssl_client_s_dn":         `1.2.3=#130178,emailAddress=ada@tea.test+CN=ada,O=Th\C3\A9\, Inc./EU`,
		"ssl_client_s_dn_legacy":  `/O=Th\xC3\xA9, Inc.\/EU/CN=ada+emailAddress=ada@tea.test/1.2.3=x`,
		"ssl_client_serial":       "0ABC",
		"ssl_client_fingerprint":  "a9993e364706816aba3e25717850c26c9cd0d89d",
		"ssl_client_v_start":      "Mar  4 05:06:07 2020 GMT",
		"ssl_client_v_remain":     "2",
		"ssl_client_cert":         "-----BEGIN CERTIFICATE-----\n\tYWJj\n\t-----END CERTIFICATE-----",
		"ssl_client_escaped_cert": "-----BEGIN%20CERTIFICATE-----%0AYWJj%0A-----END%20CERTIFICATE-----%0A",
	})
	for suite, name := range map[uint16]string{
		tls.TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256: "ECDHE-ECDSA-CHACHA20-POLY1305",
		tls.TLS_RSA_WITH_AES_256_CBC_SHA:                  "AES256-SHA",
		tls.TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA:           "ECDHE-RSA-DES-CBC3-SHA",
	} {
		x.Conn.TLS.CipherSuite = suite
		check(map[string]string{"ssl_cipher": name})
	}
}
