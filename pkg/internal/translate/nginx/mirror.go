package nginx

import (
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter/mirror"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var mirrorURL = value.Refine(value.Template, "URL with variables", "a URL such as http://shadow.example$request_uri",
	func(url model.Template) (model.Template, error) {
		// A variable may stand for the scheme, the host or the path, so each is tried as all three would be.
		for _, sample := range []string{"http", "1", "/"} {
			var text []byte
			for _, part := range url {
				if text = append(text, part.Text...); part.Variable != "" {
					text = append(text, sample...)
				}
			}
			if new(exchange.Outbound).SetURL(text) == nil {
				return url, nil
			}
		}
		return nil, value.Not(url.String(), "an http:// or https:// URL")
	})

var (
	mirrorTarget = &option[model.Template]{
		name: "mirror-target", in: annotation, kind: mirrorURL, risk: high, chars: regexChars,
		doc: "A URL that gets a copy of each admitted request; its answer is discarded. The path is kept only if the URL holds `$request_uri`.",
	}
	mirrorHost = &option[model.Template]{
		name: "mirror-host", in: annotation, kind: value.Template, risk: high, chars: regexChars,
		doc: "The Host header of the copy. The default is the host of `mirror-target`, without its port.",
	}
	mirrorRequestBody = &option[bool]{
		name: "mirror-request-body", in: annotation, kind: value.OnOff, fallback: "on",
		doc: "Whether the copy has the body, which is then read in full before the backend is called.",
	}
)

var mirrorFeature = feature{
	title:   "Mirroring",
	options: []declaration{mirrorTarget, mirrorHost, mirrorRequestBody},
	ingress: readMirror,
	route: func(r *route) {
		if config, found := recall[mirror.Config](r.ingress.notes); found {
			r.filters.add(config)
		}
	},
}

func readMirror(in *ingress) {
	target, given := mirrorTarget.lookup(in)
	if !given {
		if mirrorHost.annotates(in) {
			in.report(mirrorHost.on(in).note("it has no effect without mirror-target"))
		}
		if mirrorRequestBody.annotates(in) {
			in.report(mirrorRequestBody.on(in).note("it has no effect without mirror-target"))
		}
		return
	}
	config := mirror.Config{Target: target, Host: mirrorHost.get(in), SkipBody: !mirrorRequestBody.get(in)}
	// nginx sends a URL with variables as it is, and adds the query to any other.
	if !slices.ContainsFunc(target, func(part model.Part) bool { return part.Variable != "" }) {
		url := target.String()
		config.KeepQuery = !strings.Contains(url, "?")
		if _, rest, _ := strings.Cut(url, "://"); !strings.ContainsAny(rest, "/?") {
			path := "/_mirror-" + string(in.object.UID)
			config.Target = model.Literal(url + path)
			in.report(mirrorTarget.on(in).warning("it has no path, so every copy goes to "+path, "end it with $request_uri"))
		}
	}
	remember(&in.notes, config)
}
