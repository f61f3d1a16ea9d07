package nginx

var wafFeature = feature{
	title:    "Web application firewall",
	protects: true,
}
