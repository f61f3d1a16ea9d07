package nginx

import "lintel.dev/lintel/pkg/internal/translate/nginx/value"

const (
	noBuffers   = "The proxy sizes its own buffers."
	noTables    = "The proxy's tables grow as needed."
	noWorkers   = "The proxy is one process, which uses every core and descriptor that it is given."
	noHTTP2Size = "It has no effect in ingress-nginx either; `large-client-header-buffers` sets the limit."
	neverRead   = "It has no effect in ingress-nginx either; only the annotation does."
)

var tuningFeature = feature{
	title: "Not needed",
	options: []declaration{
		&option[bool]{
			name: "http2-push-preload", in: annotation, kind: value.Bool, onError: refuseIngress, moot: true,
			doc: "It has no effect in ingress-nginx either, since nginx dropped server push.",
		},
		notNeeded("proxy-buffers-number", both, noBuffers),
		notNeeded("proxy-busy-buffers-size", both, noBuffers),
		notNeeded("ssl-buffer-size", configMap, noBuffers),
		notNeeded("ssl-session-cache-size", configMap, "The proxy keeps sessions in tickets, which take no memory."),
		notNeeded("lua-shared-dicts", configMap, "There is no Lua."),
		notNeeded("map-hash-bucket-size", configMap, noTables),
		notNeeded("proxy-headers-hash-bucket-size", configMap, noTables),
		notNeeded("proxy-headers-hash-max-size", configMap, noTables),
		notNeeded("server-name-hash-bucket-size", configMap, noTables),
		notNeeded("server-name-hash-max-size", configMap, noTables),
		notNeeded("variables-hash-bucket-size", configMap, noTables),
		notNeeded("variables-hash-max-size", configMap, noTables),
		notNeeded("worker-processes", configMap, noWorkers),
		notNeeded("worker-cpu-affinity", configMap, noWorkers),
		notNeeded("max-worker-connections", configMap, noWorkers),
		notNeeded("max-worker-open-files", configMap, noWorkers),
		notNeeded("enable-multi-accept", configMap, noWorkers),
		notNeeded("enable-aio-write", configMap, noWorkers),
		notNeeded("reuse-port", configMap, noWorkers),
		notNeeded("enable-serial-reloads", configMap, "There are no reloads."),
		notNeeded("http2-max-field-size", configMap, noHTTP2Size),
		notNeeded("http2-max-header-size", configMap, noHTTP2Size),
		notNeeded("http2-max-requests", configMap, "It has no effect in ingress-nginx either; `keep-alive-requests` sets the limit."),
		notNeeded("app-root", configMap, neverRead),
		notNeeded("upstream-hash-by", configMap, neverRead),
		notNeeded("upstream-hash-by-subset", configMap, neverRead),
		notNeeded("upstream-hash-by-subset-size", configMap, neverRead),
		notNeeded("global-external-auth", configMap, "It has no effect in ingress-nginx either; the `global-auth` keys do."),
		notNeeded("opentelemetry-config", configMap, "There is no file of tracing settings."),
		notNeeded("Resolver", configMap, "The pod's own name servers are used, as in ingress-nginx."),
	},
}
