package nginx_test

import (
	"testing"

	"lintel.dev/lintel/pkg/internal/filter/geoip/geoiptest"
	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
)

func TestGeoIPVariables(t *testing.T) {
	dir := t.TempDir()
	geoiptest.Write(t, dir, "GeoLite2-City", geoiptest.Record{
		"country":      geoiptest.Record{"iso_code": "PT"},
		"location":     geoiptest.Record{"latitude": 38.72},
		"subdivisions": []any{geoiptest.Record{"names": geoiptest.Record{"en": "Lisbon"}}},
	})
	geoiptest.Write(t, dir, "GeoIP2-Anonymous-IP", geoiptest.Record{"is_public_proxy": true})
	s := ingresstest.New(t, func(o *translate.Options) {
		o.GeoIPDirectory, o.GeoIPEditions = dir, []string{"GeoLite2-City", "GeoIP2-Anonymous-IP", "GeoLite2-ASN", "GeoLite2-Moon"}
	})
	s.Echo("web", 1)
	s.Ingress("shop", nil, "shop.test Prefix / web")
	s.ConfigMap("headers", Values{
		"X-Geo": "[$geoip2_city_country_code|$geoip2_latitude|$geoip2_region_name|$geoip2_subregion_name|$geoip2_is_public_proxy|$geoip2_asn]",
	})
	config := Values{"proxy-set-headers": "default/headers", "use-forwarded-headers": "true"}
	s.Configure(config)
	hasHeaders(t, s.Through("http://shop.test/").Header, Values{"X-Geo": "[|||||]"})

	config["use-geoip2"], config["geoip2-autoreload-in-minutes"] = "true", "1"
	s.Configure(config)
	hasHeaders(t, s.Through("http://shop.test/").Header, Values{"X-Geo": "[PT|38.72000|Lisbon||1|]"})
	for _, unlisted := range []string{"192.0.2.1", "2001:db8::1"} {
		hasHeaders(t, s.Through("http://shop.test/", "X-Forwarded-For: "+unlisted).Header, Values{"X-Geo": "[||||0|]"})
	}
	s.WantFinding(finding.Note, "downloads no databases", dir)
	s.WantFinding(finding.Warning, "GeoLite2-Moon")
}
