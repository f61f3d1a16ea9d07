package pki

import (
	"bytes"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func mustIssue(t testing.TB, request Request) Pair {
	pair, err := Issue(request, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	if err := request.Fits(pair.Certificate()); err != nil {
		t.Fatalf("What was made for %+v does not fit: %v", request, err)
	}
	return pair
}

func newAnchor(t testing.TB) Pair {
	return mustIssue(t, Request{Role: Anchor, Name: "root", Lifetime: time.Hour})
}

func TestAnIssuerChainsToItsOwnAnchorAndEndsWithIt(t *testing.T) {
	anchor, namesake := newAnchor(t), newAnchor(t)
	issuer := mustIssue(t, Request{Role: Issuer, Name: "identity", Lifetime: 2 * time.Hour, Parent: anchor})
	if !issuer.Chain.ChainsTo(anchor.Certificate()) || issuer.Chain.ChainsTo(namesake.Certificate()) {
		t.Error("The chain goes by name")
	}
	if append(slices.Clone(issuer.Chain), namesake.Certificate()).ChainsTo(namesake.Certificate()) {
		t.Error("A chain with a broken link passes")
	}
	if !issuer.Certificate().NotAfter.Equal(anchor.Certificate().NotAfter) {
		t.Errorf("The issuer lasts until %v", issuer.Certificate().NotAfter)
	}
	if (Request{Role: Anchor}).Fits(issuer.Certificate()) == nil {
		t.Error("An issuer passes for an anchor")
	}
}

func TestAWebhookIsItsOwnAuthority(t *testing.T) {
	webhook := mustIssue(t, Request{Role: Webhook, Name: "hook.linkerd.svc", Lifetime: time.Hour}).Certificate()
	roots := x509.NewCertPool()
	roots.AddCert(webhook)
	if _, err := webhook.Verify(x509.VerifyOptions{Roots: roots, DNSName: "hook.linkerd.svc"}); err != nil {
		t.Error(err)
	}
}

func TestKeysHaveTheFormThatTheirReaderLoads(t *testing.T) {
	anchor := newAnchor(t)
	for role, want := range map[Role]string{Issuer: "EC PRIVATE KEY", Webhook: "PRIVATE KEY"} {
		pair := mustIssue(t, Request{Role: role, Name: "test", Lifetime: time.Hour, Parent: anchor})
		_, err := ParsePair(pair.Chain.PEM(), pair.KeyPEM())
		if block, _ := pem.Decode(pair.KeyPEM()); err != nil || block.Type != want {
			t.Errorf("Got %s, %v; want %s", block.Type, err, want)
		}
	}
}

func TestParseCertificates(t *testing.T) {
	one := string(newAnchor(t).Chain.PEM())
	for name, test := range map[string]struct{ text, fault string }{
		"two":              {text: one + one},
		"as Windows saves": {text: "\ufeff" + strings.ReplaceAll(one+"\n"+one, "\n", "\r\n") + "\r\n"},
		"with comments":    {text: "# old\n" + one + "# new\n" + one},
		"empty":            {fault: "no certificate"},
		"cut short":        {text: one + one[:200], fault: "damaged"},
		"one is damaged":   {text: strings.Replace(one, "\n", "\n!", 1) + one, fault: "damaged"},
		"text at the end":  {text: one + "more", fault: "text follows"},
		"a key among them": {text: one + string(newAnchor(t).KeyPEM()), fault: "block 2 is not a certificate"},
	} {
		got, err := ParseCertificates([]byte(test.text))
		if test.fault == "" && string(got.PEM()) != one+one || test.fault != "" && !strings.Contains(fmt.Sprint(err), test.fault) {
			t.Errorf("%s: %d certificates, %v", name, len(got), err)
		}
	}
}

func FuzzParseCertificates(f *testing.F) {
	f.Add(newAnchor(f).Chain.PEM())
	f.Fuzz(func(t *testing.T, text []byte) {
		certificates, err := ParseCertificates(text)
		if err != nil {
			return
		}
		if again, err := ParseCertificates(certificates.PEM()); err != nil || !bytes.Equal(again.PEM(), certificates.PEM()) {
			t.Errorf("What was read cannot be written back: %v", err)
		}
	})
}

func TestAKeyMustMatchAndNeverShows(t *testing.T) {
	anchor := newAnchor(t)
	if _, err := ParsePair(anchor.Chain.PEM(), newAnchor(t).KeyPEM()); err == nil {
		t.Error("Another certificate's key passes")
	}
	pair, err := ParsePair(anchor.Chain.PEM(), anchor.KeyPEM())
	if err != nil || !bytes.Equal(pair.KeyPEM(), anchor.KeyPEM()) {
		t.Fatalf("Its own key does not: %v", err)
	}
	pair.Chain = nil
	encoded, _ := json.Marshal(pair)
	if shown := fmt.Sprintf("%+v %s", pair, encoded); len(shown) > 60 {
		t.Errorf("A pair shows as %s", shown)
	}
}
