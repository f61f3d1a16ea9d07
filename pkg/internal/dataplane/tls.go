package dataplane

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"time"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/model"
)

var errUnknownName = errors.New("no host has this server name")

// serverTLS returns the configuration for hosts with no wishes of their own. It
// is usable even beside an error.
func (p *Proxy) serverTLS(settings *model.Settings, env *env) (*tls.Config, error) {
	from := settings.TLS
	config := &tls.Config{
		MinVersion: from.MinVersion, MaxVersion: from.MaxVersion, CipherSuites: from.CipherSuites,
		NextProtos:             []string{"h2", "http/1.1", "http/1.0"},
		SessionTicketsDisabled: from.SessionLifetime == 0,
	}
	if settings.DisableHTTP2 {
		config.NextProtos = config.NextProtos[1:]
	}
	for _, curve := range from.Curves {
		config.CurvePreferences = append(config.CurvePreferences, tls.CurveID(curve))
	}
	sessions := tickets{keys: &p.tickets, lifetime: from.SessionLifetime}
	var err error
	if from.TicketKey != "" {
		var secret *model.Secret
		if secret, err = env.Secret(from.TicketKey); err == nil {
			sessions.keys = &ticketKeys{}
			sessions.keys.SetSessionTicketKeys([][sha256.Size]byte{sha256.Sum256(secret.Opaque)})
		}
	}
	config.WrapSession, config.UnwrapSession = sessions.wrap, sessions.unwrap
	return config, err
}

// configForClient looks the server name up as a Host header would be.
func (l *listener) configForClient(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	g, on := l.proxy.global.Load(), l.service.Load()
	name := []byte(strings.ToLower(hello.ServerName))
	h, err := l.sites.find(name)
	if err != nil {
		return nil, err
	}
	var own model.HostTLS
	if h != nil {
		own = h.TLS
	}
	if g.TLS.RejectUnknown && (h == nil || h.Name == model.CatchAll) || on.StrictTLS && len(own.Certificates) == 0 {
		return nil, errUnknownName
	}
	config := g.tls.Clone()
	if len(own.CipherSuites) > 0 {
		config.CipherSuites = own.CipherSuites
	}
	if own.RequireClient {
		// Without its authorities nobody is trusted, and never the system's.
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, cmp.Or(h.clientAuthorities, x509.NewCertPool())
	} else if own.ClientAuthorities != "" {
		config.ClientAuth, config.ClientCAs = tls.RequestClientCert, h.clientAuthorities
	} else if behind := l.sites.behind(name); behind != nil && behind.TLS.ClientAuthorities != "" {
		config.ClientAuth, config.ClientCAs = tls.RequestClientCert, behind.clientAuthorities
	}
	// A joined wildcard host covers more names than its certificate does.
	secrets := own.Certificates
	if owner := on.hosts.certified(name); owner != nil {
		secrets = append(slices.Clip(secrets), owner.TLS.Certificate)
	}
	config.GetCertificate = func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
		if pair := cmp.Or(l.proxy.bestCertificate(hello, g, secrets...), l.proxy.bestCertificate(hello, g, g.TLS.DefaultCertificate)); pair != nil {
			return pair, nil
		}
		return selfSigned(hello)
	}
	return config, nil
}

// bestCertificate returns the first that suits the client, else the first that is
// usable, else nil.
func (p *Proxy) bestCertificate(hello *tls.ClientHelloInfo, g *global, secrets ...string) (best *tls.Certificate) {
	for _, name := range secrets {
		known, found := p.certificates.Get([]byte(name))
		if !found {
			continue
		}
		pair, err := known.parse()
		if err != nil {
			p.complaints.Error("Cannot use a certificate", zap.String("secret", name), zap.Error(err))
			continue
		}
		if g.TLS.StapleOCSP {
			pair = known.stapler.staple(p, pair)
		}
		if len(secrets) == 1 || hello.SupportsCertificate(pair) == nil {
			return pair
		}
		best = cmp.Or(best, pair)
	}
	return best
}

// ticketKeys is a tls.Config that only seals tickets. Its keys rotate by
// themselves, and outlive changes to the settings.
type ticketKeys = tls.Config

// tickets ties a session to its server name and gives it a lifetime.
type tickets struct {
	keys     *ticketKeys
	lifetime time.Duration
}

const stampSize = 8

func (t tickets) wrap(state tls.ConnectionState, session *tls.SessionState) ([]byte, error) {
	if len(session.Extra) == 0 {
		issued := binary.BigEndian.AppendUint64(nil, uint64(time.Now().Unix()))
		session.Extra = [][]byte{append(issued, state.ServerName...)}
	}
	return t.keys.EncryptTicket(state, session)
}

func (t tickets) unwrap(ticket []byte, state tls.ConnectionState) (*tls.SessionState, error) {
	session, err := t.keys.DecryptTicket(ticket, state)
	if session == nil || len(session.Extra) != 1 || len(session.Extra[0]) < stampSize {
		return nil, err
	}
	issued := time.Unix(int64(binary.BigEndian.Uint64(session.Extra[0])), 0)
	if time.Since(issued) > t.lifetime || !bytes.EqualFold(session.Extra[0][stampSize:], []byte(state.ServerName)) {
		return nil, nil
	}
	return session, nil
}
