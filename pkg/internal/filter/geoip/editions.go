package geoip

// field is a place in a database's records.
type field struct {
	// path has the keys of maps and the indexes of lists, as the reader wants them.
	path []any
	// absent is the value for an address whose record lacks the field.
	absent string
}

func at(path ...any) field { return field{path: path} }

func zeroIfAbsent(key string) field { return field{path: []any{key}, absent: "0"} }

// Known reports whether an edition has variables.
func Known(edition string) bool { return editions[edition] != nil }

// editions lists the variables of each database, by ingress-nginx's names.
var editions = map[string]map[string]field{
	"GeoLite2-Country": country, "GeoIP2-Country": country,
	"GeoLite2-City": city, "GeoIP2-City": city,
	"GeoLite2-ASN": network, "GeoIP2-ASN": network,
	"GeoIP2-ISP": {
		"geoip2_isp":     at("isp"),
		"geoip2_isp_org": at("organization"),
		"geoip2_asn":     zeroIfAbsent("autonomous_system_number"),
	},
	"GeoIP2-Connection-Type": {"geoip2_connection_type": at("connection_type")},
	"GeoIP2-Anonymous-IP": {
		"geoip2_is_anon":             at("is_anonymous"),
		"geoip2_is_anonymous":        zeroIfAbsent("is_anonymous"),
		"geoip2_is_anonymous_vpn":    zeroIfAbsent("is_anonymous_vpn"),
		"geoip2_is_hosting_provider": zeroIfAbsent("is_hosting_provider"),
		"geoip2_is_public_proxy":     zeroIfAbsent("is_public_proxy"),
		"geoip2_is_tor_exit_node":    zeroIfAbsent("is_tor_exit_node"),
	},
}

var country = map[string]field{
	"geoip2_country_code":         at("country", "iso_code"),
	"geoip2_country_name":         at("country", "names", "en"),
	"geoip2_country_geoname_id":   at("country", "geoname_id"),
	"geoip2_continent_code":       at("continent", "code"),
	"geoip2_continent_name":       at("continent", "names", "en"),
	"geoip2_continent_geoname_id": at("continent", "geoname_id"),
}

var city = map[string]field{
	"geoip2_city_country_code":       at("country", "iso_code"),
	"geoip2_city_country_name":       at("country", "names", "en"),
	"geoip2_city_country_geoname_id": at("country", "geoname_id"),
	"geoip2_city":                    at("city", "names", "en"),
	"geoip2_city_geoname_id":         at("city", "geoname_id"),
	"geoip2_postal_code":             at("postal", "code"),
	"geoip2_dma_code":                at("location", "metro_code"),
	"geoip2_latitude":                at("location", "latitude"),
	"geoip2_longitude":               at("location", "longitude"),
	"geoip2_time_zone":               at("location", "time_zone"),
	"geoip2_region_code":             at("subdivisions", 0, "iso_code"),
	"geoip2_region_name":             at("subdivisions", 0, "names", "en"),
	"geoip2_region_geoname_id":       at("subdivisions", 0, "geoname_id"),
	"geoip2_subregion_code":          at("subdivisions", 1, "iso_code"),
	"geoip2_subregion_name":          at("subdivisions", 1, "names", "en"),
	"geoip2_subregion_geoname_id":    at("subdivisions", 1, "geoname_id"),
	"geoip2_city_continent_code":     at("continent", "code"),
	"geoip2_city_continent_name":     at("continent", "names", "en"),
}

var network = map[string]field{
	"geoip2_asn": at("autonomous_system_number"),
	"geoip2_org": at("autonomous_system_organization"),
}
