package nginx

var clientCertFeature = feature{
	title:    "Client certificates",
	protects: true,
}
