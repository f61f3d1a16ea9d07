package nginx

var rateLimitFeature = feature{
	title:    "Rate and connection limits",
	protects: true,
}
