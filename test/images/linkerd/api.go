package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount/"

// object is JSON on its way to the API server. Its own types would make this program many times larger.
type object map[string]any

type metadata struct {
	UID         string            `json:"uid"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// callAPI posts a body, or with none gets the path.
func callAPI(ctx context.Context, path string, body object, answer any) error {
	authority, err := os.ReadFile(serviceAccountDir + "ca.crt")
	if err != nil {
		return err
	}
	token, err := os.ReadFile(serviceAccountDir + "token")
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(authority)
	url := "https://" + net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT")) + path
	return exchange(ctx, &tls.Config{RootCAs: roots}, url, string(token), body, answer)
}

func exchange(ctx context.Context, config *tls.Config, url, token string, body object, answer any) error {
	method, content := http.MethodGet, &bytes.Buffer{}
	if body != nil {
		method = http.MethodPost
		if err := json.NewEncoder(content).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, url, content)
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	text, err := fetch(request, &http.Transport{TLSClientConfig: config, DisableKeepAlives: true})
	if err != nil {
		return err
	}
	return json.Unmarshal(text, answer)
}

func fetch(request *http.Request, transport *http.Transport) ([]byte, error) {
	response, err := (&http.Client{Transport: transport, Timeout: patience}).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(text))
	}
	return text, err
}
