package nginx

var clientsFeature = feature{
	title: "Client connections",
}
