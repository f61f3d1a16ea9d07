package nginx

var compressFeature = feature{
	title: "Compression",
}
