package nginx

var tuningFeature = feature{
	title: "Tuning of nginx",
}
