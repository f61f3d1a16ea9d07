package nginx

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var serverCertificate = &secretUse[*x509.Certificate]{purpose: "server", convert: readKeyPair}

func readKeyPair(data map[string][]byte) (model.Secret, *x509.Certificate, error) {
	chain, key := data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey]
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return model.Secret{}, nil, &value.Error{Message: err.Error(), Fix: "put a PEM certificate in tls.crt and its key in tls.key"}
	}
	return model.Secret{Certificate: chain, PrivateKey: key}, pair.Leaf, nil
}

// covers reports whether a certificate is for a host. The common name counts only where there are no other names.
func covers(leaf *x509.Certificate, host string) bool {
	if leaf == nil {
		return false
	}
	if len(leaf.DNSNames)+len(leaf.IPAddresses) == 0 {
		leaf = &x509.Certificate{DNSNames: []string{leaf.Subject.CommonName}}
	}
	return leaf.VerifyHostname(host) == nil
}

// loadDefaultCertificate returns the name of --default-ssl-certificate in the model, or "" for a self-signed one.
func loadDefaultCertificate(s step) string {
	name := s.flags().DefaultSSLCertificate
	if name.Name == "" {
		return ""
	}
	secret := translate.Key{Kind: translate.Secret, Namespace: name.Namespace, Name: name.Name}
	published, leaf, err := serverCertificate.load(resolver{c: s.c, namespace: name.Namespace}, name)
	if err != nil {
		s.report(because(place{object: secret}.failed(err), "the default certificate is a self-signed one"))
		return ""
	}
	s.c.Present(translate.Certificate{Host: model.CatchAll, Secret: secret, Leaf: leaf})
	return published
}

// ownCertificate is the host's note of a certificate that is not the default one.
type ownCertificate struct{ leaf *x509.Certificate }

// certifies reports whether the host has a certificate assigned that is also for another name.
func (h *host) certifies(name string) bool {
	if own, found := recall[ownCertificate](h.notes); found {
		return covers(own.leaf, name)
	}
	fallback := h.flags().DefaultSSLCertificate
	if len(h.out.TLS.Names) == 0 || fallback.Name == "" {
		return false
	}
	leaf, err := serverCertificate.inspect(resolver{c: h.c, namespace: fallback.Namespace}, fallback)
	return err == nil && covers(leaf, name)
}

// chooseCertificate lets the oldest Ingress with any spec.tls decide. A refused
// one decides only if no other does, so that its clients get the 503 and not a certificate error.
func chooseCertificate(h *host) {
	candidates := slices.DeleteFunc(slices.Concat(h.ingresses, h.refused), func(in *ingress) bool { return len(in.object.Spec.TLS) == 0 })
	if h.catchAll() || len(candidates) == 0 {
		return
	}
	in := candidates[0]
	h.out.TLS.Names = []string{h.name}
	reportCertificateReach(h, in, candidates[1:])

	block := findTLSBlock(h, in)
	if block < 0 {
		h.report(in.at(tlsField).warning("no entry is for "+h.name+", so it gets the default certificate and is still redirected to HTTPS",
			"list the host beside its Secret"))
		return
	}
	secret := translate.Key{Kind: translate.Secret, Namespace: in.key.Namespace, Name: in.object.Spec.TLS[block].SecretName}
	if secret.Name == "" {
		return
	}
	at, name := in.at(tlsField.Index(block).Child("secretName")), types.NamespacedName{Name: secret.Name}
	leaf, err := serverCertificate.inspect(h.refs(in), name)
	if err == nil && !covers(leaf, h.name) {
		err = &referenceError{secret, &value.Error{Message: "its certificate is not for " + h.name, Fix: "issue one that names this host"}}
	}
	if err == nil {
		h.out.TLS.Certificate, _, err = serverCertificate.load(h.refs(in), name)
	}
	if err != nil {
		h.report(because(at.failed(err), h.name+" gets the default certificate"))
		return
	}
	remember(&h.notes, ownCertificate{leaf})
	h.c.Present(translate.Certificate{Host: h.name, Secret: secret, User: in.key, Field: at.field, Leaf: leaf})
}

// findTLSBlock returns the entry of spec.tls that lists the host, else the first whose certificate covers it, else -1.
func findTLSBlock(h *host, in *ingress) int {
	if listed := in.tlsBlockListing(h.name); listed >= 0 {
		return listed
	}
	for i, block := range in.object.Spec.TLS {
		if block.SecretName == "" {
			continue
		}
		if leaf, err := serverCertificate.inspect(h.refs(in), types.NamespacedName{Name: block.SecretName}); err == nil && covers(leaf, h.name) {
			return i
		}
	}
	// A wildcard entry whose Secret cannot be read is still the one to blame.
	_, parent, _ := strings.Cut(h.name, ".")
	return in.tlsBlockListing("*." + parent)
}

func (in *ingress) tlsBlockListing(host string) int {
	for i, block := range in.object.Spec.TLS {
		if slices.ContainsFunc(block.Hosts, func(listed string) bool { return strings.EqualFold(listed, host) }) {
			return i
		}
	}
	return -1
}

func reportCertificateReach(h *host, winner *ingress, losers []*ingress) {
	secretOf := func(in *ingress) (name types.NamespacedName, block int) {
		if block = in.tlsBlockListing(h.name); block >= 0 {
			name = types.NamespacedName{Namespace: in.key.Namespace, Name: in.object.Spec.TLS[block].SecretName}
		}
		return name, block
	}
	chosen, _ := secretOf(winner)
	for _, in := range losers {
		if own, block := secretOf(in); own.Name != "" && own != chosen {
			h.report(in.at(tlsField.Index(block)).warning(
				fmt.Sprintf("it has no effect on %s, whose certificate %s chooses", h.name, winner.key), "name the same Secret in both"))
		}
	}
	foreign := slices.DeleteFunc(slices.Clone(h.ingresses), func(in *ingress) bool { return in.key.Namespace == winner.key.Namespace })
	h.reportReach(winner.at(tlsField), foreign, "all of "+h.name+" has that Ingress's certificate and is redirected to HTTPS", "")
}

// checkTLSHosts points out a host that is listed for a certificate and gets none, because nothing serves it.
func checkTLSHosts(in *ingress) {
	for i, block := range in.object.Spec.TLS {
		for j, listed := range block.Hosts {
			if listed = strings.ToLower(listed); !in.answersTo(listed) {
				in.report(in.at(tlsField.Index(i).Child("hosts").Index(j)).warning(
					"this Ingress has no rule for "+value.Quote(listed)+", so it gives that host no certificate", "add a rule for the host, or remove it here"))
			}
		}
	}
}

func (in *ingress) answersTo(name string) bool {
	return slices.Contains(serverAlias.get(in).names, name) || slices.ContainsFunc(in.rules, func(r rule) bool {
		_, parent, _ := strings.Cut(r.host, ".")
		return name == r.host || name == "*."+parent || name == wwwTwin(r.host) && fromToWWW.get(in)
	})
}
