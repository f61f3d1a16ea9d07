package nginx

var metricsFeature = feature{
	title: "Metrics",
}
