package nginx

import (
	"time"

	"lintel.dev/lintel/pkg/internal/filter/geoip"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	useGeoIP = &option[bool]{
		name: "use-geoip2", in: configMap, kind: value.Bool, fallback: "false",
		doc: "Fills the `$geoip2_*` variables from the MaxMind databases in `--maxmind-edition-ids`, which you mount in each proxy.",
	}
	geoIPReload = &option[int]{
		name: "geoip2-autoreload-in-minutes", in: configMap, kind: value.Between(0, 365*24*60), fallback: "0",
		doc: "How often the databases are checked for change; 0 is never.",
	}
)

var geoIPFeature = feature{
	title:   "GeoIP",
	options: []declaration{useGeoIP, geoIPReload},
	settings: func(s *settings) {
		if !useGeoIP.get(s) {
			if geoIPReload.get(s) > 0 {
				s.report(geoIPReload.on(s).warning("it has no effect without "+useGeoIP.name, "set that, or remove this"))
			}
			return
		}
		config := geoip.Config{Directory: s.flags().GeoIPDirectory, Reload: time.Duration(geoIPReload.get(s)) * time.Minute}
		for _, edition := range s.flags().GeoIPEditions {
			if geoip.Known(edition) {
				config.Editions = append(config.Editions, edition)
			} else {
				s.report(useGeoIP.on(s).warning("there are no variables for the edition "+value.Quote(edition), "correct --maxmind-edition-ids"))
			}
		}
		s.report(useGeoIP.on(s).note("Lintel downloads no databases: mount them at " + config.Directory +
			"/EDITION.mmdb in each proxy, for example from MaxMind's geoipupdate as a sidecar"))
		s.filters.add(config)
		s.streamFilters.add(config)
	},
}
