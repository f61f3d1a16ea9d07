//go:build linux && suite

package faults

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/websocket"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

const (
	// clientPause is each client's, between two messages.
	clientPause   = 100 * time.Millisecond
	failuresShown = 10
)

// conversation is a request, or a stream of messages, that has been routed once.
type conversation struct {
	say func(text string) (string, error)
	end func() error
}

// client has one conversation after another, each of so many messages. With zero, one lasts the whole test.
type client struct {
	kind     string
	messages int
	begin    func() (conversation, error)
}

// load runs the clients of each app until ctx ends. What has begun is seen through, so that the end hides no failure.
func load(ctx context.Context, t *testing.T, apps []*app) {
	var sent, failed atomic.Int64
	var clients sync.WaitGroup
	for _, a := range apps {
		all, hangUp := a.clients()
		defer hangUp()
		for _, c := range all {
			clients.Go(func() {
				for ctx.Err() == nil {
					if err := a.converse(ctx, c, &sent); err != nil {
						if failed.Add(1) <= failuresShown {
							t.Errorf("At %s, %s to %s: %v", time.Now().Format("15:04:05.000"), c.kind, a.name, err)
						}
						time.Sleep(clientPause)
					}
				}
			})
		}
	}
	clients.Wait()
	var setback time.Duration
	for _, a := range apps {
		setback = max(setback, a.services[0].setback, a.services[1].setback)
	}
	t.Logf("%d requests and messages, of which %d failed. No pod answered more than %v after it was dropped", sent.Load(), failed.Load(), setback)
}

func (a *app) converse(ctx context.Context, c client, sent *atomic.Int64) error {
	start := time.Now()
	talk, err := c.begin()
	if err != nil {
		return err
	}
	for n := 0; err == nil && (n == 0 || n != c.messages && ctx.Err() == nil); n++ {
		var received string
		text := fmt.Sprint("/", sent.Add(1))
		if received, err = talk.say(text); err == nil {
			err = a.check(start, text, received)
		}
		time.Sleep(clientPause)
	}
	return errors.Join(err, talk.end())
}

func (a *app) clients() (all []client, hangUp func()) {
	host := a.name + ".test"
	plain, fresh, multiplexed := a.transport(a.proxy.HTTP), a.transport(a.proxy.HTTPS), a.transport(a.proxy.HTTPS)
	fresh.DisableKeepAlives, multiplexed.ForceAttemptHTTP2 = true, true
	channel, err := grpc.NewClient("passthrough:///"+a.proxy.HTTPS, grpc.WithAuthority("grpc."+host),
		grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: a.proxy.Roots})))
	must(a.t, err)
	all = []client{
		{"HTTP/1.1", 1, post(plain, "http://"+host, 1)},
		{"HTTP/1.1 with a handshake", 1, post(fresh, "https://"+host, 1)},
		{"HTTP/2", 1, post(multiplexed, "https://"+host, 2)},
		{"a gRPC call", 1, grpcStream(channel)}, {"a gRPC stream", 20, grpcStream(channel)}, {"the lasting gRPC stream", 0, grpcStream(channel)},
		{"a WebSocket", 20, a.webSocket(host)}, {"the lasting WebSocket", 0, a.webSocket(host)},
	}
	return all, func() {
		plain.CloseIdleConnections()
		multiplexed.CloseIdleConnections()
		channel.Close()
	}
}

func (a *app) transport(address string) *http.Transport {
	return &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: a.proxy.Roots},
		DialContext: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}
}

// post uses a method that no client or proxy may retry.
func post(transport *http.Transport, url string, version int) func() (conversation, error) {
	say := func(text string) (string, error) {
		response, err := (&http.Client{Transport: transport, Timeout: patience}).Post(url, "text/plain", strings.NewReader(text[1:]))
		if err != nil {
			return "", err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if err == nil && (response.StatusCode != http.StatusOK || response.ProtoMajor != version) {
			err = fmt.Errorf("got %s %s", response.Proto, response.Status)
		}
		return string(body), err
	}
	return func() (conversation, error) { return conversation{say, func() error { return nil }}, nil }
}

func grpcStream(channel *grpc.ClientConn) func() (conversation, error) {
	return func() (conversation, error) {
		ctx, cancel := context.WithCancel(context.Background())
		hang := time.AfterFunc(patience, cancel)
		stream, err := channel.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/test.Echo/Chat")
		var message wrapperspb.StringValue
		return conversation{
			say: func(text string) (string, error) {
				hang.Reset(patience)
				_ = stream.SendMsg(wrapperspb.String(text)) // Receiving tells why it failed.
				err := stream.RecvMsg(&message)
				return message.GetValue(), err
			},
			end: func() error {
				defer cancel()
				defer hang.Stop()
				_ = stream.CloseSend()
				if err := stream.RecvMsg(&message); !errors.Is(err, io.EOF) {
					return errors.Join(errors.New("the stream did not end with its status"), err)
				}
				return nil
			},
		}, err
	}
}

func (a *app) webSocket(host string) func() (conversation, error) {
	config, err := websocket.NewConfig("wss://"+host+"/", "https://"+host)
	must(a.t, err)
	return func() (conversation, error) {
		stream, err := tls.DialWithDialer(&net.Dialer{Timeout: patience}, "tcp", a.proxy.HTTPS, &tls.Config{ServerName: host, RootCAs: a.proxy.Roots})
		if err != nil {
			return conversation{}, err
		}
		_ = stream.SetDeadline(time.Now().Add(patience))
		conn, err := websocket.NewClient(config, stream)
		if err != nil {
			return conversation{}, errors.Join(err, stream.Close())
		}
		return conversation{
			say: func(text string) (received string, err error) {
				if err = errors.Join(conn.SetDeadline(time.Now().Add(patience)), websocket.Message.Send(conn, text)); err == nil {
					err = websocket.Message.Receive(conn, &received)
				}
				return received, err
			},
			end: stream.Close,
		}, nil
	}
}
