package nginx

var httpsFeature = feature{
	title: "HTTPS redirect and HSTS",
}
