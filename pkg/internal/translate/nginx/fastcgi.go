package nginx

var fastCGIFeature = feature{
	title: "FastCGI",
}
