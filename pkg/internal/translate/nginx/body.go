package nginx

var bodyFeature = feature{
	title: "Bodies and buffering",
}
