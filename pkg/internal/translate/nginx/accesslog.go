package nginx

var accessLogFeature = feature{
	title: "Logs",
}
