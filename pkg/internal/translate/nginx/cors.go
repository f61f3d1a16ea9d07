package nginx

var corsFeature = feature{
	title: "CORS",
}
