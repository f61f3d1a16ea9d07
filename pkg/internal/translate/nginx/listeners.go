package nginx

var listenersFeature = feature{
	title: "Listeners",
}
