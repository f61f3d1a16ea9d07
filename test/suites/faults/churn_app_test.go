//go:build linux && suite

package faults

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	podsPerService = 3
	// podGrace is how long a pod goes on serving after the proxy was seen to have dropped it.
	podGrace = 10 * time.Second
)

// app has a host for HTTP and one for gRPC, each of which switches between two Services.
type app struct {
	*installation
	t        *testing.T
	name     string
	services [2]*service
}

// service is one port on every address, and each address stands for a pod.
type service struct {
	name string
	port int

	mu sync.Mutex
	// reached has, for each pod, the time at which it or a later one first answered.
	reached []time.Time
	// setback is the longest that a pod has answered after the proxy had dropped it.
	setback time.Duration
}

// reply is how a pod signs what it sends back.
type reply struct {
	service    string
	pod, route int
	text       string
}

const replyFormat = "%s %d v%d %s"

func parseReply(text string) (r reply, err error) {
	if _, err = fmt.Sscanf(text, replyFormat, &r.service, &r.pod, &r.route, &r.text); err != nil {
		err = fmt.Errorf("no pod sent %.200q", text)
	}
	return r, err
}

func newApp(t *testing.T, i *installation, name string) *app {
	a := &app{installation: i, t: t, name: name}
	for n := range a.services {
		s := &service{name: fmt.Sprint(name, "-", n)}
		s.port = serveOn(t, listen(t, "0.0.0.0"), a.pods(s.name)).(*net.TCPAddr).Port
		a.services[n] = s
		// This Ingress never changes, and so shows the Service's endpoints at any time.
		i.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {ports: [{port: 80}]}}\n", s.name)+
			document(t, ingress(s.name, s.name+".test", "/", s.name, values{"upstream-vhost": "v0"})))
	}
	return a
}

func number(address netip.Addr) int { return int(binary.BigEndian.Uint32(address.Unmap().AsSlice())) }

// podAddress borrows a range of the sandbox that is local, and that no node hands out here.
func (a *app) podAddress(pod int) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, uint32(number(a.LoadBalancers.Addr())+pod))))
}

// pods send back the path of a request with its body, and each message of a WebSocket or a gRPC stream.
func (a *app) pods(service string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		local := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr).AddrPort().Addr()
		signature := fmt.Sprintf("%s %d %s ", service, number(local)-number(a.LoadBalancers.Addr()), r.Host)
		switch {
		case strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc"):
			grpcEcho.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), signatureKey{}, signature)))
		case r.Header.Get("Upgrade") != "":
			websocket.Handler(func(conn *websocket.Conn) {
				for text := ""; websocket.Message.Receive(conn, &text) == nil; {
					_ = websocket.Message.Send(conn, signature+text)
				}
			}).ServeHTTP(w, r)
		default:
			body, _ := io.ReadAll(r.Body)
			_, _ = io.WriteString(w, signature+r.URL.Path+string(body))
		}
	})
}

type signatureKey struct{}

var grpcEcho = grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
	for message := new(wrapperspb.StringValue); stream.RecvMsg(message) == nil; {
		_ = stream.SendMsg(wrapperspb.String(stream.Context().Value(signatureKey{}).(string) + message.GetValue()))
	}
	return nil
}))

func (a *app) ask(ctx context.Context, url string) (reply, error) {
	answer, err := a.proxy.Get(ctx, url, nil)
	if err != nil {
		return reply{}, err
	}
	return parseReply(answer.Body)
}

// check returns an error unless a request or stream that began at start was answered with what it sent,
// by the Service that its version of the route names, and by a pod that would still be running.
func (a *app) check(start time.Time, sent, received string) error {
	got, err := parseReply(received)
	s := a.services[got.route%2]
	if err != nil || got.service != s.name || got.text != sent {
		return fmt.Errorf("sent %q, and got %.200q", sent, received)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.reached) <= got.pod {
		s.reached = append(s.reached, time.Now())
	}
	if successor := got.pod + podsPerService; successor < len(s.reached) {
		late := start.Sub(s.reached[successor])
		if s.setback = max(s.setback, late); late > podGrace {
			return fmt.Errorf("pod %d of %s answered %v after the proxy had dropped it", got.pod, s.name, late)
		}
	}
	return nil
}
