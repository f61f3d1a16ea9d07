package nginx

var transportFeature = feature{
	title: "Backend connections",
}
