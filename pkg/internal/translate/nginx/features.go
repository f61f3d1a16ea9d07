package nginx

// features is every feature, in the order of their hooks and of the reference.
// The order in which their filters meet a request is in package filter.
var features = newCatalog(
	&policyFeature,
	&listenersFeature,
	&clientsFeature,
	&forwardingFeature,
	&tlsFeature,
	&hostsFeature,
	&rewriteFeature,
	&redirectFeature,
	&httpsFeature,
	&addressesFeature,
	&blockFeature,
	&defaultBackendFeature,
	&transportFeature,
	&bodyFeature,
	&backendTLSFeature,
	&fastCGIFeature,
	&balancingFeature,
	&affinityFeature,
	&canaryFeature,
	&streamsFeature,
	&statusPagesFeature,

	&clientCertFeature,
	&basicAuthFeature,
	&externalAuthFeature,
	&rateLimitFeature,
	&corsFeature,
	&wafFeature,
	&geoIPFeature,

	&customErrorsFeature,
	&headersFeature,
	&proxyRedirectFeature,
	&compressFeature,
	&mirrorFeature,
	&limitRateFeature,
	&accessLogFeature,
	&metricsFeature,
	&tracingFeature,

	// Snippets come last, since they amend what the others built.
	&snippetFeature,
	&tuningFeature,
)
