package main

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"
)

const (
	anchorsVariable  = "LINKERD2_PROXY_IDENTITY_TRUST_ANCHORS"
	identityVariable = "LINKERD2_PROXY_IDENTITY_SVC_ADDR"
	tokenDir         = "/var/run/secrets/tokens"
	tokenName        = "linkerd-identity-token"

	// clientHeader tells the application who called.
	clientHeader = "L5d-Client-Id"
)

type proxy struct {
	anchors *x509.CertPool
	leaf    atomic.Pointer[tls.Certificate]
}

func runProxy(ctx context.Context, flags *flag.FlagSet, args []string) error {
	anonymous := flags.Bool("allow-anonymous", false, "Admit clients that have no certificate yet, as the identity service must.")
	if err := flags.Parse(args); err != nil {
		return err
	}
	anchors, err := parseBundle([]byte(os.Getenv(anchorsVariable)))
	if err != nil {
		return err
	}
	p := &proxy{anchors: anchors}
	go p.keepCertified(context.WithoutCancel(ctx))

	servers := []*http.Server{
		p.inbound(*anonymous),
		{Addr: "127.0.0.1:" + outboundPort, Handler: forwarder(p.outbound, &http.Transport{DialTLSContext: p.dial, DisableKeepAlives: true})},
		{Addr: ":" + adminPort, Handler: http.HandlerFunc(p.ready)},
	}
	ended := make(chan error, len(servers))
	for _, server := range servers {
		go func() { ended <- serve(ctx, server, awaitAppExit) }()
	}
	for range servers {
		if err := <-ended; err != nil {
			return err
		}
	}
	return nil
}

// awaitAppExit matters to a proxy that is no native sidecar, and so gets SIGTERM together with its application.
func awaitAppExit() {
	for {
		conn, err := net.Dial("tcp", "127.0.0.1:"+appPort)
		if err != nil {
			return
		}
		conn.Close()
		time.Sleep(poll)
	}
}

func (p *proxy) ready(w http.ResponseWriter, _ *http.Request) {
	if p.leaf.Load() == nil {
		http.Error(w, "the proxy has no certificate", http.StatusServiceUnavailable)
	}
}

func (p *proxy) inbound(anonymous bool) *http.Server {
	config := &tls.Config{
		ClientCAs: p.anchors, ClientAuth: tls.RequireAndVerifyClientCert, SessionTicketsDisabled: true,
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.leaf.Load(), nil },
	}
	if anonymous {
		config.ClientAuth = tls.NoClientCert
	}
	return &http.Server{Addr: ":" + inboundPort, TLSConfig: config, Handler: forwarder(func(r *httputil.ProxyRequest) {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", "127.0.0.1:"+appPort
		r.Out.Header.Del(clientHeader)
		if peers := r.In.TLS.PeerCertificates; len(peers) > 0 {
			r.Out.Header.Set(clientHeader, peers[0].Subject.CommonName)
		}
	}, &http.Transport{DisableKeepAlives: true})}
}

func (*proxy) outbound(r *httputil.ProxyRequest) {
	r.Out.URL.Scheme, r.Out.URL.Host = "https", r.In.Host
}

func forwarder(rewrite func(*httputil.ProxyRequest), transport *http.Transport) http.Handler {
	return &httputil.ReverseProxy{Rewrite: rewrite, Transport: transport, ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}}
}

func (p *proxy) dial(ctx context.Context, network, address string) (net.Conn, error) {
	config := p.trusting(address)
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		if leaf := p.leaf.Load(); leaf != nil {
			return leaf, nil
		}
		return nil, errors.New("the proxy has no certificate")
	}
	return (&tls.Dialer{Config: config}).DialContext(ctx, network, address)
}

// trusting expects the identity that belongs to an address of the form SERVICE.NAMESPACE.svc:PORT.
func (p *proxy) trusting(address string) *tls.Config {
	service, rest, _ := strings.Cut(address, ".")
	namespace, _, _ := strings.Cut(rest, ".")
	return &tls.Config{RootCAs: p.anchors, ServerName: identityOf(service, namespace)}
}

// keepCertified renews at seven tenths of a leaf's life, and keeps the old one while it cannot.
func (p *proxy) keepCertified(ctx context.Context) {
	var pause time.Duration
	var lastFailure string
	for sleep(ctx, pause) {
		leaf, err := p.certify(ctx)
		if err != nil {
			if err.Error() != lastFailure {
				log.Print("Got no certificate: ", err)
			}
			pause, lastFailure = min(pause+poll/4, time.Second), err.Error()
			continue
		}
		p.leaf.Store(leaf)
		log.Printf("Certified by issuer %x until %s", leaf.Leaf.AuthorityKeyId, leaf.Leaf.NotAfter.Format(time.TimeOnly))
		pause, lastFailure = max(time.Second, time.Until(leaf.Leaf.NotAfter)*7/10), ""
	}
}

func (p *proxy) certify(ctx context.Context) (*tls.Certificate, error) {
	token, err := os.ReadFile(tokenDir + "/" + tokenName)
	if err != nil {
		return nil, err
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{}, key)
	if err != nil {
		return nil, err
	}
	// The identity service's own proxy asks within its pod. All others go through that proxy, and must trust it.
	address, scheme := os.Getenv(identityVariable), "https://"
	if strings.HasPrefix(address, "localhost") {
		scheme = "http://"
	}
	leaf := &tls.Certificate{PrivateKey: key}
	if err := exchange(ctx, p.trusting(address), scheme+address+"/certify", string(token), object{"request": request}, &leaf.Certificate); err != nil {
		return nil, err
	}
	chain, err := x509.ParseCertificates(slices.Concat(leaf.Certificate...))
	if err != nil {
		return nil, err
	}
	leaf.Leaf = chain[0]
	return leaf, verify(chain, p.anchors, "")
}
