package nginx

var forwardingFeature = feature{
	title: "Forwarded headers",
}
