package nginx

var limitRateFeature = feature{
	title: "Response speed",
}
