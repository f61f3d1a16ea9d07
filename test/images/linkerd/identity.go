package main

import (
	"context"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

const (
	issuerDir     = "/var/run/linkerd/identity/issuer/"
	tokenAudience = "identity.l5d.io"
)

// issuerFiles has the names of the certificate and the key in each scheme.
var issuerFiles = map[string][2]string{"linkerd.io/tls": {"crt.pem", "key.pem"}, "kubernetes.io/tls": {"tls.crt", "tls.key"}}

type identity struct {
	namespace, scheme string
	lifetime, skew    time.Duration
	anchors           *x509.CertPool
	issuer            atomic.Pointer[issuer]
}

func runIdentity(ctx context.Context, flags *flag.FlagSet, args []string) error {
	var i identity
	flags.StringVar(&i.namespace, "controller-namespace", "", "The control plane's namespace.")
	flags.StringVar(&i.scheme, "identity-scheme", "", "The scheme of the issuer's Secret.")
	flags.DurationVar(&i.lifetime, "identity-issuance-lifetime", 24*time.Hour, "How long a proxy's certificate lasts.")
	flags.DurationVar(&i.skew, "identity-clock-skew-allowance", 20*time.Second, "What is added to it at each end.")
	if err := flags.Parse(args); err != nil {
		return err
	}
	bundle, err := os.ReadFile(bundleFile)
	if err != nil {
		return err
	}
	if i.anchors, err = parseBundle(bundle); err != nil {
		return err
	}
	files := i.readIssuer()
	if err := i.load(files); err != nil {
		return err
	}
	go i.followIssuer(ctx, files)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /ready", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /certify", func(w http.ResponseWriter, r *http.Request) {
		chain, err := i.certify(r)
		if err != nil {
			log.Print("Refused a certificate: ", err)
			http.Error(w, err.Error(), http.StatusForbidden)
			return
		}
		_ = json.NewEncoder(w).Encode(chain)
	})
	return serve(ctx, &http.Server{Addr: ":" + appPort, Handler: mux}, awaitWithdrawal)
}

// readIssuer reads both files from one version of the volume. A missing one is empty, and fails to parse.
func (i *identity) readIssuer() (files [2]string) {
	for {
		before := files
		for n, name := range issuerFiles[i.scheme] {
			text, _ := os.ReadFile(issuerDir + name)
			files[n] = string(text)
		}
		if files == before {
			return files
		}
	}
}

func (i *identity) load(files [2]string) error {
	loaded, err := parseIssuer([]byte(files[0]), []byte(files[1]), i.anchors)
	if err == nil {
		i.issuer.Store(loaded)
	}
	return err
}

func (i *identity) followIssuer(ctx context.Context, seen [2]string) {
	for sleep(ctx, poll) {
		files := i.readIssuer()
		if files == seen {
			continue
		}
		seen = files
		kind, reason, message := "Normal", "IssuerUpdated", "Updated identity issuer"
		if err := i.load(files); err != nil {
			kind, reason, message = "Warning", "IssuerUpdateSkipped", "Keeping the old issuer: "+err.Error()
		}
		log.Print(reason, ": ", message)
		if err := i.report(ctx, kind, reason, message); err != nil {
			log.Print("Recording the event: ", err)
		}
	}
}

func (i *identity) report(ctx context.Context, kind, reason, message string) error {
	const name = "linkerd-identity"
	var deployment struct{ Metadata metadata }
	if err := callAPI(ctx, "/apis/apps/v1/namespaces/"+i.namespace+"/deployments/"+name, nil, &deployment); err != nil {
		return err
	}
	now := time.Now().UTC().Format(time.RFC3339)
	return callAPI(ctx, "/api/v1/namespaces/"+i.namespace+"/events", object{
		"metadata":       object{"generateName": name + "."},
		"involvedObject": object{"apiVersion": "apps/v1", "kind": "Deployment", "namespace": i.namespace, "name": name, "uid": deployment.Metadata.UID},
		"source":         object{"component": name},
		"type":           kind, "reason": reason, "message": message, "firstTimestamp": now, "lastTimestamp": now, "count": 1,
	}, &struct{}{})
}

// certify returns a leaf and the issuer's chain, in DER.
func (i *identity) certify(r *http.Request) ([][]byte, error) {
	var asked struct{ Request []byte }
	if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
		return nil, err
	}
	request, err := x509.ParseCertificateRequest(asked.Request)
	if err != nil {
		return nil, err
	}
	name, err := review(r.Context(), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if err != nil {
		return nil, err
	}
	signer := i.issuer.Load()
	if err := errors.Join(request.CheckSignature(), verify(signer.chain, i.anchors, "")); err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: name},
		DNSNames:    []string{name},
		NotBefore:   time.Now().Add(-i.skew),
		NotAfter:    time.Now().Add(min(i.lifetime+i.skew, time.Until(signer.expiry()))),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	leaf, err := x509.CreateCertificate(rand.Reader, template, signer.chain[0], request.PublicKey, signer.key)
	chain := [][]byte{leaf}
	for _, certificate := range signer.chain {
		chain = append(chain, certificate.Raw)
	}
	return chain, err
}

// review returns the identity of a token's holder.
func review(ctx context.Context, token string) (string, error) {
	var answer struct {
		Status struct {
			User  struct{ Username string }
			Error string
		}
	}
	spec := object{"token": token, "audiences": []string{tokenAudience}}
	if err := callAPI(ctx, "/apis/authentication.k8s.io/v1/tokenreviews", object{"spec": spec}, &answer); err != nil {
		return "", err
	}
	namespace, account, ok := strings.Cut(strings.TrimPrefix(answer.Status.User.Username, "system:serviceaccount:"), ":")
	if !ok {
		return "", fmt.Errorf("the token is not a ServiceAccount's: %s", answer.Status.Error)
	}
	return identityOf(account, namespace), nil
}
