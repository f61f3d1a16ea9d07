package nginx

var customErrorsFeature = feature{
	title: "Custom errors",
}
