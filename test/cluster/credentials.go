//go:build linux

package cluster

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

const (
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-accounts.key"
	clientCertFile  = "client-ca.crt"
	tokenFile       = "tokens.csv"
)

// writeCredentials makes the control plane's keys, and returns the administrator's token.
func (c *Cluster) writeCredentials(t testing.TB) string {
	t.Helper()
	servingCert, servingKey, err := cert.GenerateSelfSignedCertKey(c.Gateway.String(), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	c.writeFile(t, servingCertFile, servingCert)
	c.writeFile(t, servingKeyFile, servingKey)

	// RSA, because that is what most clusters sign their tokens with.
	signingKey, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	signingPEM, err := keyutil.MarshalPrivateKeyToPEM(signingKey)
	if err != nil {
		t.Fatal(err)
	}
	c.writeFile(t, signingKeyFile, signingPEM)

	// Nothing needs this authority to have a key of its own.
	authority, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "clients", NotBefore: time.Now().Add(-time.Hour)}, signingKey)
	if err != nil {
		t.Fatal(err)
	}
	c.writeFile(t, clientCertFile, pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: authority.Raw}))

	token := rand.Text()
	c.writeFile(t, tokenFile, fmt.Appendf(nil, "%s,admin,admin,system:masters\n", token))
	return token
}

// Token returns a token of an existing ServiceAccount. With no audiences, it is meant for the API server.
func (c *Cluster) Token(t testing.TB, namespace, serviceAccount string, audiences ...string) string {
	t.Helper()
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences}}
	answer, err := c.Client.CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), serviceAccount, request, metav1.CreateOptions{})
	if err != nil {
		t.Fatalf("Requesting a token for %s/%s: %v", namespace, serviceAccount, err)
	}
	return answer.Status.Token
}

// KubeconfigFor returns the path of a kubeconfig that acts as an existing ServiceAccount.
func (c *Cluster) KubeconfigFor(t testing.TB, namespace, serviceAccount string) string {
	t.Helper()
	return c.writeKubeconfig(t, c.Token(t, namespace, serviceAccount))
}

func (c *Cluster) writeKubeconfig(t testing.TB, token string) string {
	t.Helper()
	const name = "test"
	config := clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server:               "https://" + c.APIServer().String(),
			CertificateAuthority: c.path(servingCertFile),
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	if err := clientcmd.WriteToFile(config, path); err != nil {
		t.Fatal(err)
	}
	return path
}
