package nginx

var externalAuthFeature = feature{
	title:    "External authentication",
	protects: true,
}
