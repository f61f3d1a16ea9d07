package nginx

var geoIPFeature = feature{
	title: "GeoIP",
}
