package snippet

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/filter/ratelimit"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

const (
	// zonePrefix keeps these zones apart from those of annotations.
	zonePrefix = "snippet "
	// bytesPerClient is what nginx's zones take for each key.
	bytesPerClient = 128
)

var (
	rateZones       = new(list[ratelimit.Rate])
	connectionZones = new(list[ratelimit.Limit])
	rates           = new(list[ratelimit.Rate])
	connections     = new(list[ratelimit.Connections])

	refusalStatus = value.Between(400, 599)
	zoneSyntax    = regexp.MustCompile(`^([^:]+):(\w+)$`)
	rateSyntax    = regexp.MustCompile(`^(\d+)(r/s|r/m)?$`)
)

// refusing is how one kind of limit refuses. Its zero status is the ConfigMap's.
type refusing struct {
	status int
	dryRun bool
}

type limitState struct{ rates, connections refusing }

var limitSection = section{
	title: "Limits",
	directives: []directive{
		{
			syntax: "limit_req_zone KEY zone=NAME:SIZE rate=Nr/s|Nr/m", in: HTTP, declares: true, read: readRateZone,
			doc: "Declares a rate for each value of the key, on each replica. An empty key is exempt.",
		},
		{
			syntax: "limit_req zone=NAME [burst=N] [nodelay|delay=N]", in: anyLevel, read: readRate,
			doc: "Holds requests to a zone's rate. Those within the burst wait their turn, unless `nodelay` is given.",
		},
		{
			syntax: "limit_req_status STATUS", in: anyLevel, read: setting(refusalStatus, func(b *builder, status int) { b.limits.rates.status = status }),
			doc: "The status of a refusal, by annotations too.",
		},
		{
			syntax: "limit_req_dry_run on|off", in: anyLevel, read: setting(value.OnOff, func(b *builder, on bool) { b.limits.rates.dryRun = on }),
			doc: "Only counts, and sets `$limit_req_status`.",
		},
		{
			syntax: "limit_conn_zone KEY zone=NAME:SIZE", in: HTTP, declares: true, read: readConnectionZone,
			doc: "Declares a count of open requests for each value of the key.",
		},
		{syntax: "limit_conn ZONE NUMBER", in: anyLevel, read: readConnections, doc: "Bounds that count."},
		{
			syntax: "limit_conn_status STATUS", in: anyLevel, read: setting(refusalStatus, func(b *builder, status int) { b.limits.connections.status = status }),
			doc: "The status of a refusal, by annotations too.",
		},
		{
			syntax: "limit_conn_dry_run on|off", in: anyLevel, read: setting(value.OnOff, func(b *builder, on bool) { b.limits.connections.dryRun = on }),
			doc: "Only counts, and sets `$limit_conn_status`.",
		},
	},
	route: (*builder).finishLimits,
}

// parseZone reads NAME:SIZE.
func parseZone(text string) (name string, size int64, err error) {
	parts := zoneSyntax.FindStringSubmatch(text)
	if parts == nil {
		return "", 0, mistake(value.Not(text, "a zone").Error(), "write NAME:SIZE, such as clients:10m")
	}
	size, err = parse(value.Size, parts[2])
	return parts[1], size, err
}

// limitZone reads the key and the parameters of a zone.
func (r *reader) limitZone(known ...string) (limit ratelimit.Limit, size int64, given map[string]string, err error) {
	if limit.Key, err = r.template(r.Args[0]); err != nil {
		return limit, 0, nil, err
	}
	if given, err = options(r.Args[1:], known...); err != nil {
		return limit, 0, nil, err
	}
	limit.Zone, size, err = parseZone(given["zone"])
	limit.Zone = zonePrefix + limit.Zone
	return limit, size, given, err
}

func readRateZone(r *reader) error {
	limit, size, given, err := r.limitZone("zone", "rate")
	if err != nil {
		return err
	}
	parts := rateSyntax.FindStringSubmatch(given["rate"])
	if parts == nil {
		return mistake(value.Not(given["rate"], "a rate").Error(), "write one such as 10r/s or 30r/m")
	}
	zone := ratelimit.Rate{Limit: limit, Per: time.Second, Clients: int(max(1, size/bytesPerClient))}
	if parts[2] == "r/m" {
		zone.Per = time.Minute
	}
	if zone.Requests, err = parse(value.Positive, parts[1]); err == nil {
		rateZones.add(r.into, zone)
	}
	return err
}

func readConnectionZone(r *reader) error {
	limit, _, _, err := r.limitZone("zone")
	if err == nil {
		connectionZones.add(r.into, limit)
	}
	return err
}

// declared finds what the http-snippet declares under a name.
func declared[T any](r *reader, l *list[T], by, name string, is func(T) bool) (T, error) {
	all := l.in(r.shared())
	if i := slices.IndexFunc(all, is); i >= 0 {
		return all[i], nil
	}
	var none T
	return none, mistake("no valid "+by+" declares "+value.Quote(name), "declare it in the http-snippet of the controller's ConfigMap")
}

func readRate(r *reader) error {
	given, err := options(r.Args, "zone", "burst", "nodelay", "delay")
	if err != nil {
		return err
	}
	rate, err := declared(r, rateZones, "limit_req_zone", given["zone"], func(zone ratelimit.Rate) bool { return zone.Zone == zonePrefix+given["zone"] })
	if err != nil {
		return err
	}
	var burstErr, delayErr error
	rate.Burst, burstErr = parse(value.Count, cmp.Or(given["burst"], "0"))
	rate.Undelayed, delayErr = parse(value.Count, cmp.Or(given["delay"], "0"))
	if err := cmp.Or(burstErr, delayErr); err != nil {
		return err
	}
	if _, undelayed := given["nodelay"]; undelayed {
		rate.Undelayed = rate.Burst
	}
	rates.add(r.into, rate)
	return nil
}

func readConnections(r *reader) error {
	zone, err := declared(r, connectionZones, "limit_conn_zone", r.Args[0], func(zone ratelimit.Limit) bool { return zone.Zone == zonePrefix+r.Args[0] })
	if err != nil {
		return err
	}
	most, err := parse(value.Positive, r.Args[1])
	if err == nil {
		connections.add(r.into, ratelimit.Connections{Limit: zone, Max: most})
	}
	return err
}

func (b *builder) finishLimits() {
	config, _ := current[ratelimit.Config](b)
	config.Rates, config.Connections = slices.Clone(beside(b, rates, config.Rates)), slices.Clone(beside(b, connections, config.Connections))
	for i := range config.Rates {
		b.limits.rates.apply(&config.Rates[i].Limit, b.site.Defaults.RateStatus)
	}
	for i := range config.Connections {
		b.limits.connections.apply(&config.Connections[i].Limit, b.site.Defaults.ConnectionStatus)
	}
	if len(config.Rates)+len(config.Connections) > 0 {
		b.set(config)
	}
}

func (r refusing) apply(limit *ratelimit.Limit, usual int) {
	limit.Status, limit.DryRun = cmp.Or(r.status, limit.Status, usual), r.dryRun
}
