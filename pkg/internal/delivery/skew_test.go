package delivery_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/overview"
)

// The peers in this file speak literal JSON, so the tests also pin the names on the wire.

type literalCodec struct{}

func (literalCodec) Name() string                      { return "json" }
func (literalCodec) Marshal(value any) ([]byte, error) { return []byte(value.(string)), nil }
func (literalCodec) Unmarshal(data []byte, value any) error {
	*value.(*string) = string(data)
	return nil
}

// literalProxy sends one report, and returns the first message that has the wanted text.
func literalProxy(t *testing.T, cluster *deliverytest.Cluster, claims deliverytest.Claims, address, report, wanted string) (string, error) {
	authorities := x509.NewCertPool()
	authorities.AppendCertsFromPEM(cluster.Certificates().Bundle())
	connection, err := grpc.NewClient(address, grpc.WithNoProxy(),
		grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: authorities, ServerName: "controller.stream.lintel.dev"})))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { connection.Close() })
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+cluster.Token(t, claims))
	stream, err := connection.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true},
		"/lintel.delivery.v1.Delivery/Stream", grpc.ForceCodec(literalCodec{}))
	if err == nil {
		err = stream.SendMsg(report)
	}
	var message string
	for err == nil && !strings.Contains(message, wanted) {
		err = stream.RecvMsg(&message)
	}
	return message, err
}

// literalController announces itself, and answers the first request with a delta. It passes on every report.
func literalController(t *testing.T, cluster *deliverytest.Cluster, announcement, delta string) (address string, reports chan string) {
	certificate, _ := cluster.Certificate()
	reports = make(chan string, 100)
	server := grpc.NewServer(grpc.Creds(credentials.NewServerTLSFromCert(certificate)), grpc.ForceServerCodec(literalCodec{}),
		grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
			err := stream.SendMsg(announcement)
			for answered := false; err == nil; {
				var text string
				var report struct{ Want int }
				if err = stream.RecvMsg(&text); err != nil {
					break
				}
				select {
				case reports <- text:
				default:
				}
				if err = json.Unmarshal([]byte(text), &report); report.Want != 0 && !answered {
					answered = true
					_ = stream.SendMsg(`{"weather":{"of":"a later release"}}`)
					err = stream.SendMsg(fmt.Sprintf(`{"update":{"id":%d,"urgency":3,"delta":%s}}`, report.Want, delta))
				}
			}
			return err
		}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String(), reports
}

func TestAProxyOneVersionAway(t *testing.T) {
	t.Parallel()
	for _, encoding := range []int{model.Version - 1, model.Version + 1} {
		entry := backend("web", "")
		cluster, replica := startSynced(t, entry)
		report := fmt.Sprintf(`{"status":{"build":{"version":"v9","encoding":%d},"configured":true,"mood":"new"},"inventory":true,"want":7,
			"holdings":[{"key":{"kind":"Future","name":"x"},"hash":"1","colour":"red"}],"extra":[1]}`, encoding)
		got, err := literalProxy(t, cluster, pod("literal").claims, replica.Address, report, `"update"`)

		want := `{"update":{"id":7,"delta":{"put":[{"key":{"kind":"Backend","name":"web"},"hash":"` + string(entry.Hash) +
			`","body":{"name":"web"}}],"delete":[{"kind":"Future","name":"x"}]}}}`
		if err != nil || got != want {
			t.Errorf("Encoding %d: got %s, %v\nwant %s", encoding, got, err, want)
		}
		if proxy := describe(replica, "literal"); proxy.Version != "v9" || proxy.State != overview.Behind {
			t.Errorf("Encoding %d: listed as %+v", encoding, proxy)
		}
	}
}

func TestAControllerOneVersionAway(t *testing.T) {
	t.Parallel()
	for _, encoding := range []int{model.Version - 1, model.Version + 1} {
		cluster := deliverytest.NewCluster(t)
		address, reports := literalController(t, cluster,
			fmt.Sprintf(`{"announcement":{"replica":{"name":"next","build":{"encoding":%d},"synced":true,"rank":2},"motto":"x"}}`, encoding),
			`{"snapshot":true,"put":[
				{"key":{"kind":"Backend","name":"web"},"hash":"1","signature":"x","body":{"name":"web","warmth":5}},
				{"key":{"kind":"Future","name":"x"},"hash":"2","body":{"anything":true}}]}`)
		p := startProxy(t, cluster, pod("a"), address)
		web := model.Entry{Key: model.Key{Kind: model.KindBackend, Name: "web"}, Hash: "1"}
		p.awaitServing(t, web)

		var report string
		for !strings.Contains(report, `"holdings"`) {
			report = <-reports
		}
		for _, want := range []string{`{"key":{"kind":"Backend","name":"web"},"hash":"1"}`, `"reason":"unknown kind of resource \"Future\""`} {
			if !strings.Contains(report, want) {
				t.Errorf("Encoding %d: the report lacks %s:\n%s", encoding, want, report)
			}
		}
	}
}

func TestAPeerTwoVersionsAwayIsRefused(t *testing.T) {
	t.Parallel()
	cluster, replica := startSynced(t)
	_, err := literalProxy(t, cluster, pod("literal").claims, replica.Address, fmt.Sprintf(`{"status":{"build":{"encoding":%d}},"want":1}`, model.Version+2), "{")
	if status.Code(err) != codes.FailedPrecondition {
		t.Errorf("The proxy got %v, want FailedPrecondition", err)
	}

	address, _ := literalController(t, cluster,
		fmt.Sprintf(`{"announcement":{"replica":{"build":{"encoding":%d},"synced":true}}}`, model.Version+2), `{"snapshot":true}`)
	startProxy(t, cluster, pod("a"), address).awaitUnready(t, "upgrade one release at a time")
}
