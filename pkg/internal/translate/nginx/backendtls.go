package nginx

var backendTLSFeature = feature{
	title: "Backend TLS",
}
