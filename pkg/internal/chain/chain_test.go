package chain

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"

	"lintel.dev/lintel/pkg/internal/tenant"
)

type issued struct {
	*x509.Certificate
	key ed25519.PrivateKey
}

func issue(t *testing.T, name string, issuer *issued, issuerURL ...string) *issued {
	t.Helper()
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour), IssuingCertificateURL: issuerURL,
		IsCA: name != "leaf", BasicConstraintsValid: true,
	}
	if issuer == nil {
		issuer = &issued{template, key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Certificate, public, issuer.key)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := x509.ParseCertificate(der)
	if err != nil {
		t.Fatal(err)
	}
	return &issued{parsed, key}
}

func secretOf(certificates ...*issued) *corev1.Secret {
	var text []byte
	for _, c := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw})...)
	}
	return &corev1.Secret{Data: map[string][]byte{corev1.TLSCertKey: text}}
}

func TestComplete(t *testing.T) {
	files := map[string][]byte{"/huge": make([]byte, maxBytes+1)}
	var downloads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		if files[r.URL.Path] == nil {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = w.Write(files[r.URL.Path])
	}))
	defer server.Close()
	root := issue(t, "root", nil)
	upper := issue(t, "upper", root, server.URL+"/root")
	lower := issue(t, "lower", upper, server.URL+"/upper")
	files["/root"], files["/upper"], files["/lower"] = root.Raw, upper.Raw, lower.Raw
	leaf := func(path string) *issued { return issue(t, "leaf", lower, server.URL+path) }

	for name, tc := range map[string]struct {
		secret    *corev1.Secret
		want      []string
		wantError string
	}{
		"a bare leaf":       {secret: secretOf(leaf("/lower")), want: []string{"leaf", "lower", "upper"}},
		"half a chain":      {secret: secretOf(leaf("/lower"), lower), want: []string{"leaf", "lower", "upper"}},
		"a whole chain":     {secret: secretOf(leaf("/lower"), lower, upper), want: []string{"leaf", "lower", "upper"}},
		"no URL":            {secret: secretOf(issue(t, "leaf", lower)), want: []string{"leaf"}},
		"a missing file":    {secret: secretOf(leaf("/gone")), want: []string{"leaf"}, wantError: "status 404"},
		"the wrong issuer":  {secret: secretOf(leaf("/upper")), want: []string{"leaf"}, wantError: "verification failure"},
		"an oversized file": {secret: secretOf(leaf("/huge")), want: []string{"leaf"}, wantError: "too large"},
	} {
		t.Run(name, func(t *testing.T) {
			err := New(true).Complete(t.Context(), tc.secret)
			if (err == nil) != (tc.wantError == "") || err != nil && !strings.Contains(err.Error(), tc.wantError) {
				t.Errorf("Complete() = %v, want error %q", err, tc.wantError)
			}
			chain, err := cert.ParseCertsPEM(tc.secret.Data[corev1.TLSCertKey])
			var names []string
			for _, c := range chain {
				names = append(names, c.Subject.CommonName)
			}
			if !slices.Equal(names, tc.want) {
				t.Errorf("The chain is %v (%v), want %v", names, err, tc.want)
			}
		})
	}

	t.Run("each issuer is downloaded once", func(t *testing.T) {
		downloads.Store(0)
		completer := New(true)
		for range 3 {
			if err := completer.Complete(t.Context(), secretOf(leaf("/lower"))); err != nil {
				t.Fatal(err)
			}
		}
		if got := downloads.Load(); got != 3 {
			t.Errorf("%d downloads, want one for each of 3 issuers", got)
		}
	})

	t.Run("loopback is refused unless allowed", func(t *testing.T) {
		downloads.Store(0)
		err := New(false).Complete(t.Context(), secretOf(leaf("/lower")))
		if !errors.Is(err, tenant.ErrLocalTarget) || downloads.Load() > 0 {
			t.Errorf("Complete() = %v after %d downloads, want a refusal", err, downloads.Load())
		}
	})
}
