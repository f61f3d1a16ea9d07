package nginx

var snippetFeature = feature{
	title:    "Snippets",
	protects: true,
}
