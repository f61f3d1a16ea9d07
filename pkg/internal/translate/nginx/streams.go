package nginx

var streamsFeature = feature{
	title: "TCP and UDP services",
}
