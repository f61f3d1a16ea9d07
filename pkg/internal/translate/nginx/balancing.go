package nginx

var balancingFeature = feature{
	title: "Load balancing",
}
