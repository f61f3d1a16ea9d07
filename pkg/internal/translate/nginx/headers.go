package nginx

var headersFeature = feature{
	title: "Headers",
}
