package nginx

import (
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// maxRequestHead bounds what the ConfigMap can make the proxy hold for one request's head.
const maxRequestHead = 16 << 20

// headerBuffers is a number of buffers, each of one size.
type headerBuffers struct{ count, size int }

var headSizeType = value.Refine(value.Size, value.Size.Name, "a size from 1 to 16m", func(size int64) (int, error) {
	if size < 1 || size > maxRequestHead {
		return 0, &value.Error{Message: "the size is out of range"}
	}
	return int(size), nil
})

var headerBuffersType = value.Refine(value.Text, "count and size", "a count and a size of at most 16m, such as 4 16k", func(text string) (headerBuffers, error) {
	countText, sizeText, _ := strings.Cut(text, " ")
	count, err := value.Positive.Parse(countText)
	if err != nil {
		return headerBuffers{}, err
	}
	size, err := headSizeType.Parse(sizeText)
	return headerBuffers{count, size}, err
})

var (
	clientHeaderTimeout = &option[time.Duration]{
		name: "client-header-timeout", in: configMap, kind: value.Timeout, fallback: "60",
		doc: "The time that a client has for a whole request header.",
	}
	clientBodyTimeout = &option[time.Duration]{
		name: "client-body-timeout", in: configMap, kind: value.Timeout, fallback: "60",
		doc: "The longest pause while a client sends its body. It is not a total.",
	}
	clientKeepalive = &option[time.Duration]{
		name: "keep-alive", in: configMap, kind: value.Seconds, fallback: "75",
		doc: "How long an idle client connection is kept. Set it above the load balancer's time-out. 0 closes it after each response.",
	}
	clientKeepaliveRequests = &option[int]{
		name: "keep-alive-requests", in: configMap, kind: value.Count, fallback: "1000",
		doc: "The requests served on one client connection.",
	}
	largeHeaderBuffers = &option[headerBuffers]{
		name: "large-client-header-buffers", in: configMap, kind: headerBuffersType, fallback: "4 8k",
		doc: "The request line and each header must fit the size, and all of them the size times the count, up to 16m.",
	}
	firstHeaderBuffer = &option[int]{
		name: "client-header-buffer-size", in: configMap, kind: headSizeType, fallback: "1k",
		doc: "Raises both of those limits to this size, if it is larger.",
	}
	allowUnderscores = &option[bool]{
		name: "enable-underscores-in-headers", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Passes request headers with an underscore in their name, which are otherwise dropped.",
	}
	dropInvalidHeaders = &option[bool]{
		name: "ignore-invalid-headers", in: configMap, kind: value.Bool, fallback: "true",
		doc: "Drops request headers whose names have anything but letters, digits and hyphens.",
	}
	useHTTP2 = &option[bool]{
		name: "use-http2", in: configMap, kind: value.Bool, fallback: "true",
		doc: "Offers HTTP/2 to clients. gRPC needs it.",
	}
	http2Streams = &option[int]{
		name: "http2-max-concurrent-streams", in: configMap, kind: value.Positive, fallback: "128",
		doc: "The streams that one HTTP/2 client may have open.",
	}
	drainTimeout = &option[time.Duration]{
		name: "worker-shutdown-timeout", in: configMap, kind: value.Time, fallback: "240s",
		doc: "How long a proxy that is stopping waits for open requests and WebSockets. A change of configuration never cuts them.",
	}
)

var clientsFeature = feature{
	title: "Client connections",
	options: []declaration{
		clientHeaderTimeout, clientBodyTimeout, clientKeepalive, clientKeepaliveRequests, largeHeaderBuffers, firstHeaderBuffer,
		allowUnderscores, dropInvalidHeaders, useHTTP2, http2Streams, drainTimeout,
	},
	settings: func(s *settings) {
		buffers, first := largeHeaderBuffers.get(s), firstHeaderBuffer.get(s)
		s.out.Client = model.ClientLimits{
			HeaderTimeout: clientHeaderTimeout.get(s),
			BodyTimeout:   clientBodyTimeout.get(s),
			IdleTimeout:   clientKeepalive.get(s),
			Requests:      max(1, clientKeepaliveRequests.get(s)),
			LineBytes:     max(buffers.size, first),
			HeaderBytes:   max(min(buffers.count, maxRequestHead/buffers.size)*buffers.size, first),
		}
		if s.out.Client.IdleTimeout == 0 {
			s.out.Client.Requests = 1
		}
		s.out.AllowUnderscores, s.out.AllowAnyHeader = allowUnderscores.get(s), !dropInvalidHeaders.get(s)
		s.out.DisableHTTP2, s.out.HTTP2Streams = !useHTTP2.get(s), http2Streams.get(s)
		s.out.DrainTimeout = drainTimeout.get(s)
	},
}
