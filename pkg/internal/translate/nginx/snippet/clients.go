package snippet

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// maxHeadBytes bounds the memory that a snippet can let one message's headers take.
const maxHeadBytes = 4 << 20

var headSize = value.Refine(value.Size, "size", "a size from 1k to 4m", func(size int64) (int, error) {
	if size < 1 || size > maxHeadBytes {
		return 0, fmt.Errorf("%d bytes is out of range", size)
	}
	return int(size), nil
})

var clientSection = section{
	title: "Clients",
	directives: slices.Concat([]directive{
		{
			syntax: "large_client_header_buffers NUMBER SIZE", in: HTTP | Server, read: readHeaderBuffers,
			doc: "SIZE bounds the request line and each header, and NUMBER times that all of them, up to 4m.",
		},
		{
			syntax: "client_header_buffer_size SIZE", in: HTTP | Server, read: ofHost(headSize, raiseHeaderLimits),
			doc: "Raises both of those limits to SIZE, if they are lower.",
		},
		{
			syntax: "client_header_timeout TIME", in: HTTP | Server,
			read: ofHost(value.Time, func(b *builder, d time.Duration) { b.site.Host.Client.HeaderTimeout = d }),
			doc:  "The wait for all of a request's headers.",
		},
		{
			syntax: "client_body_timeout TIME", in: anyLevel, read: patience(func(c *model.ClientLimits) *time.Duration { return &c.BodyTimeout }),
			doc: "The longest stall of a client that is sending its body. In a location it can only lengthen the whole host's.",
		},
		{
			syntax: "send_timeout TIME", in: anyLevel, read: patience(func(c *model.ClientLimits) *time.Duration { return &c.SendTimeout }),
			doc: "The longest stall of a client that is taking its response. In a location it can only lengthen the whole host's.",
		},
		{
			syntax: "keepalive_timeout TIME [TIME]", in: anyLevel, read: readKeepalive,
			doc: "The wait for a connection's next request; 0 closes it after one. In a location it can only lengthen the whole host's.",
		},
		{
			syntax: "keepalive_requests NUMBER", in: HTTP | Server,
			read: ofHost(value.Count, func(b *builder, n int) { b.site.Host.Client.Requests = max(1, n) }),
			doc:  "The most requests on one connection.",
		},
	}, trustDirectives),
	host: (*builder).finishTrust,
}

// ofHost is setting for what the host has, and no route.
func ofHost[T any](kind value.Type[T], apply func(*builder, T)) func(*reader) error {
	return setting(kind, func(b *builder, parsed T) {
		if b.onHost {
			apply(b, parsed)
		}
	})
}

func readHeaderBuffers(r *reader) error {
	count, err := parse(value.Positive, r.Args[0])
	if err != nil {
		return err
	}
	size, err := parse(headSize, r.Args[1])
	if err != nil {
		return err
	}
	r.effect(func(b *builder) {
		if client := &b.site.Host.Client; b.onHost {
			client.LineBytes, client.HeaderBytes = max(size, b.firstBuffer), max(min(count*size, maxHeadBytes), b.firstBuffer)
		}
	})
	return nil
}

func raiseHeaderLimits(b *builder, size int) {
	client, global := &b.site.Host.Client, b.site.Defaults.Client
	b.firstBuffer = size
	client.LineBytes = max(size, cmp.Or(client.LineBytes, global.LineBytes, 8<<10))
	client.HeaderBytes = max(size, cmp.Or(client.HeaderBytes, global.HeaderBytes, 32<<10))
}

// patience reads a time-out that nginx keeps for each location, and the proxy for each host.
func patience(field func(*model.ClientLimits) *time.Duration) func(*reader) error {
	return func(r *reader) error {
		if r.in != Location {
			return ofHost(value.Time, func(b *builder, d time.Duration) { *field(&b.site.Host.Client) = d })(r)
		}
		r.differs(r.Name+" holds for the whole host, and only if it is longer than the host's", "move it to the server-snippet")
		return setting(value.Time, func(b *builder, d time.Duration) {
			if own := field(&b.site.Host.Client); d > cmp.Or(*own, *field(&b.site.Defaults.Client), time.Minute) {
				*own = d
			}
		})(r)
	}
}

func readKeepalive(r *reader) error {
	times, err := parseEach(value.Time, r.Args)
	if err != nil {
		return err
	}
	if len(times) > 1 {
		r.differs("no Keep-Alive header tells clients the second time", "remove it")
	}
	if times[0] == 0 && r.in != Location {
		return ofHost(value.Time, func(b *builder, _ time.Duration) { b.site.Host.Client.Requests = 1 })(r)
	}
	return patience(func(c *model.ClientLimits) *time.Duration { return &c.IdleTimeout })(r)
}
