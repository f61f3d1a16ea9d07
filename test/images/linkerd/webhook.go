package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
)

const servingDir = "/var/run/linkerd/tls/"

type admissionRequest struct {
	UID, Namespace string
	DryRun         bool
	Object         json.RawMessage
}

// serveWebhook admits everything. decide returns the further members of the response.
func serveWebhook(ctx context.Context, address string, decide func(context.Context, admissionRequest) (object, error)) error {
	certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(servingDir+"tls.crt", servingDir+"tls.key")
		if err != nil { // The volume may have changed between the two files.
			pair, err = tls.LoadX509KeyPair(servingDir+"tls.crt", servingDir+"tls.key")
		}
		return &pair, err
	}
	if _, err := certificate(nil); err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ready", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /", func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request admissionRequest }
		var response object
		err := json.NewDecoder(r.Body).Decode(&review)
		if err == nil {
			response, err = decide(r.Context(), review.Request)
		}
		if err != nil {
			log.Print("Failed an admission: ", err)
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		response["uid"], response["allowed"] = review.Request.UID, true
		_ = json.NewEncoder(w).Encode(object{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response})
	})
	return serve(ctx, &http.Server{Addr: address, Handler: mux, TLSConfig: &tls.Config{GetCertificate: certificate}}, awaitWithdrawal)
}

// runValidator answers with a warning, by which a test knows that the API server trusted it.
func runValidator(ctx context.Context, flags *flag.FlagSet, args []string) error {
	address, name := flags.String("addr", "", "Where to listen."), flags.String("name", "", "The name in the warning.")
	if err := flags.Parse(args); err != nil {
		return err
	}
	// Of Linkerd's three webhooks, this one is not written in Go.
	if key, _ := os.ReadFile(servingDir + "tls.key"); *name == "policy-validator" && bytes.Contains(key, []byte("EC PRIVATE KEY")) {
		return errors.New("the policy validator cannot load a SEC 1 key")
	}
	return serveWebhook(ctx, *address, func(context.Context, admissionRequest) (object, error) {
		return object{"warnings": []string{"seen by " + *name}}, nil
	})
}
