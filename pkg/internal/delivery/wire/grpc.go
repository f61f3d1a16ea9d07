package wire

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"math"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
)

const (
	service = "lintel.delivery.v1.Delivery"
	method  = "Stream"

	tokenHeader = "authorization"
	tokenScheme = "Bearer "

	// Each end pings a silent peer after pingAfter, the least that gRPC allows,
	// and gives it up after pingTimeout more.
	pingAfter   = 10 * time.Second
	pingTimeout = 5 * time.Second

	connectTimeout = 5 * time.Second

	// These bound what a caller can take before it has shown a token.
	idleTimeout          = 30 * time.Second
	maxHeaderBytes       = 32 << 10
	streamsPerConnection = 4
)

// NewServer returns a gRPC server that calls serve for each stream.
func NewServer(certificate func() (*tls.Certificate, error), serve func(ControllerEnd) error) *grpc.Server {
	server := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(&tls.Config{
			MinVersion:     tls.VersionTLS13,
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate() },
		})),
		grpc.ForceServerCodec(codec{}),
		grpc.ConnectionTimeout(connectTimeout),
		grpc.MaxHeaderListSize(maxHeaderBytes),
		grpc.MaxConcurrentStreams(streamsPerConnection),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingAfter, Timeout: pingTimeout, MaxConnectionIdle: idleTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingAfter / 2}),
		grpc.WaitForHandlers(true),
	)
	stream := streamDescription()
	stream.Handler = func(_ any, stream grpc.ServerStream) error { return serve(ControllerEnd{stream}) }
	server.RegisterService(&grpc.ServiceDesc{ServiceName: service, Streams: []grpc.StreamDesc{stream}}, nil)
	return server
}

// Dial opens a stream to the replica at address, on a connection of its own. Both last until ctx ends.
func Dial(ctx context.Context, address string, authorities *x509.CertPool, token string) (ProxyEnd, error) {
	connection, err := grpc.NewClient("passthrough:///"+address,
		grpc.WithNoProxy(),
		grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{
			MinVersion: tls.VersionTLS13,
			RootCAs:    authorities,
			ServerName: ServerName,
		})),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.DefaultConfig, MinConnectTimeout: connectTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter, Timeout: pingTimeout}),
	)
	if err != nil {
		return ProxyEnd{}, err
	}
	context.AfterFunc(ctx, func() { _ = connection.Close() })

	description := streamDescription()
	// A resource larger than a chunk travels alone. Refusing it would end the
	// stream again and again, and so hold up all the others.
	stream, err := connection.NewStream(metadata.AppendToOutgoingContext(ctx, tokenHeader, tokenScheme+token, attachedHeader, "1"),
		&description, "/"+service+"/"+method, grpc.ForceCodec(codec{}), grpc.MaxCallRecvMsgSize(math.MaxInt32))
	return ProxyEnd{stream}, err
}

// Token returns the token that the stream was opened with, or "".
func (c ControllerEnd) Token() string {
	for _, value := range metadata.ValueFromIncomingContext(c.Context(), tokenHeader) {
		if token, found := strings.CutPrefix(value, tokenScheme); found {
			return token
		}
	}
	return ""
}

func streamDescription() grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: method, ServerStreams: true, ClientStreams: true}
}
