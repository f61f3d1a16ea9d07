package identity

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

// The agent's Secrets, at the site.
const (
	// BootstrapSecret is what `lintel fleet token` prints. The agent deletes it once it has joined.
	BootstrapSecret = "lintel-hub-bootstrap" //nolint:gosec // A name, not a credential.
	// CredentialSecret is where the agent keeps its own credential.
	CredentialSecret = "lintel-hub-kubeconfig" //nolint:gosec // A name, not a credential.
)

const formatVersion = "1"

// Hub is how a site reaches the hub's API server.
type Hub struct {
	Server string
	// ServerName replaces the server's host when its certificate is checked.
	ServerName string
	// Authority is in PEM. Without one, the system's roots are trusted.
	Authority string
}

// Check returns what would keep an agent from using the hub.
func (h Hub) Check() error {
	if server, err := url.Parse(h.Server); err != nil || server.Scheme != "https" || server.Host == "" {
		return fmt.Errorf("the hub's address %q is not an https URL", h.Server)
	}
	if h.Authority != "" {
		if _, err := cert.ParseCertsPEM([]byte(h.Authority)); err != nil {
			return fmt.Errorf("the hub's certificate authority: %w", err)
		}
	}
	return nil
}

// Credential lets a site into the hub. The zero value is that of a site that has not joined.
type Credential struct {
	Site Site
	Hub  Hub
	// One of Token and Certificate is set. A bootstrap token has nothing below them.
	Token, Certificate string

	// Key is the one that the credential was issued for.
	Key              *Key
	RenewAt, Expires time.Time
	RecoveryURL      string

	// NextKey is stored before the hub hears of it, so that no crash can leave the hub with a key that nobody has.
	NextKey *Key
	NextFor types.UID
}

// String keeps the credential out of logs.
func (c Credential) String() string { return "the credential of site " + c.Site.Name }

// Exists reports whether there is anything to show to the hub.
func (c Credential) Exists() bool { return c.Token != "" || c.Certificate != "" }

// Config returns the settings of a client.
func (c Credential) Config() *rest.Config {
	config := &rest.Config{Host: c.Hub.Server, BearerToken: c.Token}
	config.ServerName, config.CAData = c.Hub.ServerName, []byte(c.Hub.Authority)
	if c.Certificate != "" {
		config.CertData, config.KeyData = []byte(c.Certificate), c.Key.pem
	}
	return config
}

// Encode returns a Secret's data.
func (c Credential) Encode() (map[string][]byte, error) {
	data := map[string][]byte{"version": []byte(formatVersion)}
	if c.NextKey != nil {
		data["next-key"], data["next-uid"] = c.NextKey.pem, []byte(c.NextFor)
	}
	if !c.Exists() {
		return data, nil
	}
	data["site"], data["uid"] = []byte(c.Site.Name), []byte(c.Site.UID)
	if c.Key != nil {
		data["key"], data["recovery-url"] = c.Key.pem, []byte(c.RecoveryURL)
		data["renew-at"], data["expires"] = c.RenewAt.UTC().AppendFormat(nil, time.RFC3339Nano), c.Expires.UTC().AppendFormat(nil, time.RFC3339Nano)
	}
	const name = "hub"
	config := c.Config()
	var err error
	data["kubeconfig"], err = clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, TLSServerName: config.ServerName, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: c.Token, ClientCertificateData: config.CertData, ClientKeyData: config.KeyData}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: c.Site.Namespace()}},
		CurrentContext: name,
	})
	return data, err
}

// Decode undoes Encode. No data is the zero Credential.
func Decode(data map[string][]byte) (Credential, error) {
	if len(data) == 0 {
		return Credential{}, nil
	}
	text := func(key string) string { return strings.TrimSpace(string(data[key])) }
	if text("version") != formatVersion {
		return Credential{}, fmt.Errorf("version: %q is not %q, the only format that this release reads", text("version"), formatVersion)
	}
	c := Credential{
		Site:        Site{Name: text("site"), UID: types.UID(text("uid"))},
		RecoveryURL: text("recovery-url"),
		NextFor:     types.UID(text("next-uid")),
	}
	var errs []error
	field := func(key string, parse func([]byte) error) {
		if value, ok := data[key]; ok {
			if err := parse(value); err != nil {
				errs = append(errs, fmt.Errorf("%s: %w", key, err))
			}
		}
	}
	field("key", func(pem []byte) (err error) { c.Key, err = parseKey(pem); return err })
	field("next-key", func(pem []byte) (err error) { c.NextKey, err = parseKey(pem); return err })
	field("renew-at", c.RenewAt.UnmarshalText)
	field("expires", c.Expires.UnmarshalText)
	field("kubeconfig", c.readKubeconfig)
	if c.Exists() && (c.Site.Name == "" || c.Site.UID == "") {
		errs = append(errs, errors.New("site and uid must be set"))
	}
	if err := errors.Join(errs...); err != nil {
		return Credential{}, err
	}
	return c, nil
}

// readKubeconfig takes plain values only. Files and programs that a kubeconfig names are never read or run.
func (c *Credential) readKubeconfig(content []byte) error {
	file, err := clientcmd.Load(content)
	if err != nil {
		// The parser's message may quote a secret.
		return errors.New("it is not a kubeconfig")
	}
	current := file.Contexts[file.CurrentContext]
	if current == nil || file.Clusters[current.Cluster] == nil || file.AuthInfos[current.AuthInfo] == nil {
		return errors.New("its current context must name a cluster and a user")
	}
	cluster, user := file.Clusters[current.Cluster], file.AuthInfos[current.AuthInfo]
	c.Hub = Hub{Server: cluster.Server, ServerName: cluster.TLSServerName, Authority: string(cluster.CertificateAuthorityData)}
	c.Token, c.Certificate = user.Token, string(user.ClientCertificateData)
	switch {
	case cluster.InsecureSkipTLSVerify || cluster.CertificateAuthority != "" || cluster.ProxyURL != "":
		return errors.New("its cluster may have only server, tls-server-name and certificate-authority-data; HTTPS_PROXY names a proxy")
	case !c.Exists() || c.Certificate != "" && c.Key == nil:
		return errors.New("its user must have a token, or client-certificate-data with the Secret's key")
	}
	return c.Hub.Check()
}
