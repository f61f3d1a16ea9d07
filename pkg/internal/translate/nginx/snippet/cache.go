package snippet

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"lintel.dev/lintel/pkg/internal/filter/cache"
	"lintel.dev/lintel/pkg/internal/filter/ranges"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

const (
	// maxZoneBytes bounds a zone, which is in memory however much disk it was written for.
	maxZoneBytes     = 256 << 20
	defaultZoneBytes = 64 << 20
)

// authZone is declared by ingress-nginx itself, and borrowed by snippets that cannot edit its ConfigMap.
var authZone = cache.Zone{Name: "auth_cache", Bytes: defaultZoneBytes, Inactive: 30 * time.Minute}

var (
	cacheZones                    = new(list[cache.Zone])
	cacheLifetimes                = new(list[cache.Lifetime])
	cacheBypasses, cacheNoStoring = new(list[model.Template]), new(list[model.Template])
)

type cacheState struct {
	cache.Config
	// at is the proxy_cache, if the cache is on.
	at          *place
	lock        bool
	forceRanges bool
}

var cacheSection = section{
	title: "Caching",
	directives: []directive{
		{
			syntax: "proxy_cache_path PATH keys_zone=NAME:SIZE [PARAMETER ...]", in: HTTP, declares: true, read: readCacheZone,
			doc: "Declares a cache in each replica's memory: `max_size` (64m, and 256m at most), `inactive` (10m). The path is not used.",
		},
		{
			syntax: "proxy_cache ZONE|off", in: anyLevel, read: readCache,
			doc: "Caches answers to GET and HEAD of up to 8m, behind all guards and apart for each namespace. It needs `proxy-buffering`.",
		},
		{
			syntax: "proxy_cache_key TEXT", in: anyLevel, read: readCacheKey,
			doc: "What tells entries apart, beside `Vary`. By default the scheme, the backend and the target, but not the host.",
		},
		{
			syntax: "proxy_cache_valid [STATUS|any ...] TIME", in: anyLevel, read: readLifetime,
			doc: "The lifetime of a response whose headers state none. Without statuses it is for 200, 301 and 302.",
		},
		{
			syntax: "proxy_cache_methods METHOD ...", in: anyLevel,
			read: words(value.OneOf("GET", "HEAD", "POST"), func(b *builder, names []string) { b.cache.Post = slices.Contains(names, http.MethodPost) }),
			doc:  "Caches POST too, if that is listed. The body is no part of the key.",
		},
		{syntax: "proxy_cache_bypass TEXT ...", in: anyLevel, read: readConditions(cacheBypasses), doc: "If any is neither empty nor 0, the cache is not read."},
		{syntax: "proxy_no_cache TEXT ...", in: anyLevel, read: readConditions(cacheNoStoring), doc: "If any is neither empty nor 0, the response is not kept."},
		{
			syntax: "proxy_cache_min_uses NUMBER", in: anyLevel, read: setting(value.Positive, func(b *builder, n int) { b.cache.MinUses = n }),
			doc: "The requests for a key before its response is kept.",
		},
		{
			syntax: "proxy_cache_lock on|off", in: anyLevel, read: setting(value.OnOff, func(b *builder, on bool) { b.cache.lock = on }),
			doc: "Lets one request fetch a new entry, while the others wait for it.",
		},
		{
			syntax: "proxy_cache_lock_timeout TIME", in: anyLevel, read: setting(value.Time, func(b *builder, d time.Duration) { b.cache.LockTimeout = d }),
			doc: "The longest such wait (5s).",
		},
		{
			syntax: "proxy_cache_revalidate on|off", in: anyLevel, read: setting(value.OnOff, func(b *builder, on bool) { b.cache.Revalidate = on }),
			doc: "Renews an expired entry with a conditional request.",
		},
		{
			syntax: "proxy_cache_use_stale CONDITION ...", in: anyLevel, read: words(staleCondition, useStale),
			doc: "When an expired entry is served: `error`, `timeout`, `updating`, `http_500` and the like.",
		},
		{
			syntax: "proxy_cache_background_update on|off", in: anyLevel, read: setting(value.OnOff, func(b *builder, on bool) { b.cache.Stale.Background = on }),
			doc: "With `updating`, no client waits for the renewal.",
		},
		{
			syntax: "proxy_force_ranges on|off", in: anyLevel, read: setting(value.OnOff, func(b *builder, on bool) { b.cache.forceRanges = on }),
			doc: "Serves a single byte range even if the backend does not.",
		},
	},
	route: (*builder).finishCache,
}

func readCacheZone(r *reader) error {
	given, err := options(r.Args[1:], "keys_zone", "max_size", "inactive", "levels", "use_temp_path", "min_free",
		"loader_files", "loader_sleep", "loader_threshold", "manager_files", "manager_sleep", "manager_threshold")
	if err != nil {
		return err
	}
	var zone cache.Zone
	var nameErr, sizeErr, timeErr error
	zone.Name, _, nameErr = parseZone(given["keys_zone"])
	zone.Bytes, sizeErr = parse(value.Size, cmp.Or(given["max_size"], strconv.Itoa(defaultZoneBytes)))
	zone.Inactive, timeErr = parse(value.Time, cmp.Or(given["inactive"], "10m"))
	if err := cmp.Or(nameErr, sizeErr, timeErr); err != nil {
		return err
	}
	zone.Bytes = min(zone.Bytes, maxZoneBytes)
	r.note(fmt.Sprintf("the cache %s takes up to %d KiB of each proxy's memory, and no disk", zone.Name, zone.Bytes>>10))
	cacheZones.add(r.into, zone)
	return nil
}

func readCache(r *reader) (err error) {
	zone, at := authZone, new(r.place())
	switch name := r.Args[0]; name {
	case "off":
		at = nil
	case authZone.Name:
	default:
		if zone, err = declared(r, cacheZones, "proxy_cache_path", name, func(zone cache.Zone) bool { return zone.Name == name }); err != nil {
			return err
		}
	}
	r.effect(func(b *builder) { b.cache.Zone, b.cache.at = zone, at })
	return nil
}

func readCacheKey(r *reader) error {
	return setting(value.Type[model.Template]{Parse: r.template}, func(b *builder, key model.Template) { b.cache.Key = key })(r)
}

func readLifetime(r *reader) (err error) {
	statuses, last := r.Args[:len(r.Args)-1], r.Args[len(r.Args)-1]
	lifetime := cache.Lifetime{Statuses: []int{http.StatusOK, http.StatusMovedPermanently, http.StatusFound}}
	if lifetime.For, err = parse(value.Time, last); err != nil {
		return err
	}
	switch {
	case slices.Contains(statuses, "any"):
		lifetime.Statuses = nil
	case len(statuses) > 0:
		if lifetime.Statuses, err = parseEach(value.Between(100, 599), statuses); err != nil {
			return err
		}
	}
	cacheLifetimes.add(r.into, lifetime)
	return nil
}

func readConditions(into *list[model.Template]) func(*reader) error {
	return func(r *reader) error {
		conditions, err := r.templates(r.Args)
		into.add(r.into, conditions...)
		return err
	}
}

var staleCondition = value.OneOf("error", "timeout", "invalid_header", "updating", "off",
	"http_403", "http_404", "http_429", "http_500", "http_502", "http_503", "http_504")

func useStale(b *builder, conditions []string) {
	stale := cache.Stale{
		OnError:    slices.Contains(conditions, "error") || slices.Contains(conditions, "invalid_header"),
		OnTimeout:  slices.Contains(conditions, "timeout"),
		Updating:   slices.Contains(conditions, "updating"),
		Background: b.cache.Stale.Background,
	}
	for _, condition := range conditions {
		if status, err := strconv.Atoi(strings.TrimPrefix(condition, "http_")); err == nil {
			stale.OnStatus = append(stale.OnStatus, status)
		}
	}
	b.cache.Stale = stale
}

func (b *builder) finishCache() {
	state := b.cache
	if b.carrier.family != httpFamily || !b.isPath() && b.ownPass() == nil {
		return
	}
	caching := state.at != nil && b.carrier.transport.BufferResponse
	if caching || state.forceRanges {
		b.set(ranges.Config{Force: state.forceRanges})
	}
	if state.at != nil && !caching {
		b.report(state.at.warning("nothing is cached where proxy-buffering is off, as in ingress-nginx", `set proxy-buffering to "on"`))
	}
	if !caching {
		return
	}
	config := state.Config
	config.Lifetimes, _ = cacheLifetimes.nearest(b.scope)
	config.Bypass, _ = cacheBypasses.nearest(b.scope)
	config.NoStore, _ = cacheNoStoring.nearest(b.scope)
	config.Ignore, _ = headersOf[httpFamily].ignored.nearest(b.scope)
	if config.LockTimeout = cmp.Or(config.LockTimeout, 5*time.Second); !state.lock {
		config.LockTimeout = 0
	}
	if config.Key == nil {
		config.Key = b.defaultCacheKey()
	}
	config.Key = b.withProxyHost(config.Key)
	b.set(config)
}

// defaultCacheKey is all that decides where the request goes.
func (b *builder) defaultCacheKey() model.Template {
	key := slices.Concat(variable("scheme"), variable("proxy_upstream_name"), variable(chosenService))
	for _, group := range hiddenByBranches(b, passes, "proxy_pass", passes.at(b.own())) {
		key = slices.Concat(key, model.Literal(" "), group.condition(), group.entries[0].url)
	}
	return slices.Concat(key, variable("request_uri"), model.Literal(" "), variable("uri"), model.Literal("?"), variable("args"))
}
