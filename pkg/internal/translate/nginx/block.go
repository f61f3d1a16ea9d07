package nginx

var blockFeature = feature{
	title:    "Blocked clients",
	protects: true,
}
