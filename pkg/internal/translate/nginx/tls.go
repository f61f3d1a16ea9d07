package nginx

var tlsFeature = feature{
	title: "TLS",
}
