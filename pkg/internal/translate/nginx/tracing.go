package nginx

var tracingFeature = feature{
	title: "Tracing",
}
