package nginx

var mirrorFeature = feature{
	title: "Mirroring",
}
