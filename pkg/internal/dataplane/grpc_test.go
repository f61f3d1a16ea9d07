package dataplane_test

import (
	"crypto/tls"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/proxytest"
	"lintel.dev/lintel/test/traffic"
)

func TestGRPC(t *testing.T) {
	issued := traffic.NewAuthority(t).Issue(t, "web.test")
	pair, _ := tls.X509KeyPair(issued.CertPEM, issued.KeyPEM)
	for name, test := range map[string]struct {
		listener       string
		client, server credentials.TransportCredentials
		backendTLS     *model.BackendTLS
	}{
		"plain": {proxytest.HTTP, insecure.NewCredentials(), insecure.NewCredentials(), nil},
		"TLS":   {proxytest.HTTPS, credentials.NewTLS(&tls.Config{InsecureSkipVerify: true}), credentials.NewServerTLSFromCert(&pair), &model.BackendTLS{}},
	} {
		t.Run(name, func(t *testing.T) {
			server, checker, listener := grpc.NewServer(grpc.Creds(test.server)), health.NewServer(), listen(t)
			grpc_health_v1.RegisterHealthServer(server, checker)
			reflection.Register(server)
			go func() { _ = server.Serve(listener) }()
			defer server.Stop()

			transport := retrying
			transport.Protocol, transport.TLS = model.BackendHTTP2, test.backendTLS
			p := serve(t, &model.Backend{Name: "web", Endpoints: []string{listener.Addr().String(), deadAddress(t)}}, transport)
			conn, err := grpc.NewClient("passthrough:///"+p.Addr(test.listener).String(),
				grpc.WithTransportCredentials(test.client), grpc.WithAuthority("shop.test"))
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close()
			checkCalls(t, conn, checker)
		})
	}
}

func checkCalls(t *testing.T, conn *grpc.ClientConn, checker *health.Server) {
	client := grpc_health_v1.NewHealthClient(conn)
	if reply, err := client.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{}); reply.GetStatus() != grpc_health_v1.HealthCheckResponse_SERVING {
		t.Errorf("a unary call got %v, %v", reply, err)
	}
	if _, err := client.Check(t.Context(), &grpc_health_v1.HealthCheckRequest{Service: "absent"}); status.Code(err) != codes.NotFound {
		t.Errorf("an answer of trailers alone arrived as %v", err)
	}

	watch, _ := client.Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	for _, want := range []string{"SERVING", "NOT_SERVING"} {
		if reply, err := watch.Recv(); reply.GetStatus().String() != want {
			t.Errorf("a stream gave %v, %v; want %s", reply, err, want)
		}
		checker.Shutdown()
	}

	talk, _ := grpc_reflection_v1.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context())
	for range 3 {
		_ = talk.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}})
		if reply, err := talk.Recv(); len(reply.GetListServicesResponse().GetService()) == 0 {
			t.Fatalf("a two-way stream gave %v, %v", reply, err)
		}
	}
	_ = talk.CloseSend()
	if _, err := talk.Recv(); err != io.EOF { //nolint:errorlint // gRPC promises this very value
		t.Errorf("a two-way stream ended with %v", err)
	}
}

func TestAnHTTP2BackendServesAnyClient(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stuck" {
			<-r.Context().Done()
		}
		body, _ := io.ReadAll(r.Body)
		_, _ = io.WriteString(w, strings.Join([]string{r.Proto, r.Host, r.RequestURI, string(body)}, " "))
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	defer server.Close()
	p := serve(t, &model.Backend{Name: "web", Endpoints: []string{server.Listener.Addr().String()}},
		model.Transport{Protocol: model.BackendHTTP2, ReadTimeout: time.Second})
	eachProtocol(t, p, func(t *testing.T, client *http.Transport) {
		for _, target := range []string{"/a%2fb?c=%", "//a%2Fb"} {
			expectReply(t, proxytest.Send(t, client, http.MethodPut, "https://shop.test"+target, strings.NewReader("text")),
				http.StatusOK, "HTTP/2.0 shop.test "+target+" text")
		}
	})
	expectReply(t, p.Get(plainURL+"stuck"), http.StatusGatewayTimeout, "")
}
