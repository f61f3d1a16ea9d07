package nginx

import (
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/bodylimit"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// maxResponseHead bounds what an annotation can make the proxy hold for one response's head.
const maxResponseHead = 16 << 20

// memorySizeType yields 0 for the units b and g, which ingress-nginx lets pass and then ignores.
var memorySizeType = value.Type[int64]{Name: value.Size.Name, Want: "a number with an optional k or m, such as 1m", Parse: func(text string) (int64, error) {
	text = strings.TrimSpace(text)
	if digits := strings.TrimRight(text, "bBgG"); len(digits) == len(text)-1 {
		if _, err := value.Count.Parse(digits); err == nil {
			return 0, nil
		}
	}
	return value.Size.Parse(text)
}}

var (
	bodySize = &option[int64]{
		name: "proxy-body-size", in: both, kind: value.Size, fallback: "1m", risk: medium,
		doc: "A larger request body gets 413. 0 is no limit.",
	}
	requestBuffering = &option[bool]{
		name: "proxy-request-buffering", in: both, kind: value.OnOff, fallback: "on",
		doc: "Collects the whole request body before calling the backend. When off, the body is streamed and cannot be retried.",
	}
	bodyBufferSize = &option[int64]{
		name: "client-body-buffer-size", in: both, kind: memorySizeType, fallback: "8k", onError: refuseIngress,
		doc: "How much of a collected body stays in memory; the rest goes to disk. Lintel keeps at least 64k.",
	}
	responseBuffering = &option[bool]{
		name: "proxy-buffering", in: both, kind: value.OnOff, fallback: "off",
		doc: "Reads the response ahead of a slow client. The backend's `X-Accel-Buffering` header overrides it.",
	}
	maxTempFileSize = &option[int64]{
		name: "proxy-max-temp-file-size", in: both, kind: value.Size, fallback: "1024m",
		doc: "The disk that one buffered response may use. 0 keeps it off the disk.",
	}
	responseHeadSize = &option[int64]{
		name: "proxy-buffer-size", in: both, kind: value.Size, fallback: "4k",
		doc: "The largest response header that a backend may send. Lintel always takes 64k, and at most 16m.",
	}
	grpcHeadSize = &option[int]{
		name: "grpc-buffer-size-kb", in: configMap, kind: value.Count, fallback: "0",
		doc: "The same for gRPC backends, in KiB.",
	}
)

var bodyFeature = feature{
	title:   "Bodies and buffering",
	options: []declaration{bodySize, requestBuffering, bodyBufferSize, responseBuffering, maxTempFileSize, responseHeadSize, grpcHeadSize},
	ingress: func(in *ingress) {
		if bodyBufferSize.annotates(in) && bodyBufferSize.get(in) == 0 {
			in.report(bodyBufferSize.on(in).warning("it is zero or has the unit b or g, so it is ignored", "write "+memorySizeType.Want))
		}
	},
	route: func(r *route) {
		if limit := bodySize.get(r); limit > 0 {
			r.filters.add(bodylimit.Config{MaxBytes: limit})
		}
		t := &r.out.Transport
		t.StreamRequest, t.RequestMemory = !requestBuffering.get(r), bodyBufferSize.override(r)
		t.BufferResponse, t.ResponseDisk = responseBuffering.get(r) && !speaksGRPC(r.ingress), maxTempFileSize.get(r)
		head := responseHeadSize.override(r)
		if speaksGRPC(r.ingress) {
			head = max(head, int64(grpcHeadSize.get(r))<<10)
		}
		t.ResponseHeaderBytes = int(min(head, maxResponseHead))
	},
}
