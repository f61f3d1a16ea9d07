package nginx

var addressesFeature = feature{
	title:    "Address lists",
	protects: true,
}
