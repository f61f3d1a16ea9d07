package nginx

var redirectFeature = feature{
	title: "Redirects",
}
