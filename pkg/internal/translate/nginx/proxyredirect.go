package nginx

var proxyRedirectFeature = feature{
	title: "Redirect and cookie rewriting",
}
