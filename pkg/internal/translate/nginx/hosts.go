package nginx

var hostsFeature = feature{
	title: "Host names",
}
