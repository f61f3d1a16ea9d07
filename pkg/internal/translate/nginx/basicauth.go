package nginx

var basicAuthFeature = feature{
	title:    "Password authentication",
	protects: true,
}
