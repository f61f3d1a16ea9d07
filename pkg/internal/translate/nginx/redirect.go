package nginx

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/filter/accesslog"
	"lintel.dev/lintel/pkg/internal/filter/approot"
	"lintel.dev/lintel/pkg/internal/filter/bodylimit"
	"lintel.dev/lintel/pkg/internal/filter/hsts"
	"lintel.dev/lintel/pkg/internal/filter/metrics"
	"lintel.dev/lintel/pkg/internal/filter/redirect"
	"lintel.dev/lintel/pkg/internal/filter/responseheaders"
	"lintel.dev/lintel/pkg/internal/filter/script"
	"lintel.dev/lintel/pkg/internal/filter/tracing"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var rootPathType = value.Refine(value.Template, "path", "a path that starts with /", func(path model.Template) (model.Template, error) {
	if len(path) == 0 || !strings.HasPrefix(path[0].Text, "/") {
		return nil, value.Not(path.String(), "a path")
	}
	return path, nil
})

var (
	permanentRedirect = &option[model.Template]{
		name: "permanent-redirect", in: annotation, kind: value.Template, risk: medium, onError: refuseIngress, chars: urlChars, tolerated: "${}",
		doc: "Answers every request with a redirect to this URL, before any address list or password is consulted.",
	}
	permanentRedirectCode = &option[int]{
		name: "permanent-redirect-code", in: annotation, kind: value.Int, fallback: "301", onError: refuseIngress,
		doc: "The status of `permanent-redirect`, from 300 to 308. Any other number means 301.",
	}
	temporalRedirect = &option[model.Template]{
		name: "temporal-redirect", in: annotation, kind: value.Template, risk: medium, onError: refuseIngress, chars: urlChars, tolerated: "${}",
		doc: "Like `permanent-redirect`, which it overrides. One that is no http or https URL switches off all redirect annotations of the Ingress.",
	}
	temporalRedirectCode = &option[int]{
		name: "temporal-redirect-code", in: annotation, kind: value.Int, fallback: "302", onError: refuseIngress,
		doc: "The status of `temporal-redirect`, from 300 to 307. Any other number means 302.",
	}
	appRoot = &option[model.Template]{
		name: "app-root", in: annotation, kind: rootPathType, risk: medium, scope: perHost, chars: captureChars,
		doc: "Answers a request for exactly `/` with a 302 to this path, whichever Ingress has `/`.",
	}
	relativeRedirects = &option[bool]{
		name: "relative-redirects", in: both, kind: value.Bool, fallback: "false", onError: refuseIngress,
		doc: "A redirect that the proxy makes from a path names no scheme or host. An annotation cannot undo the ConfigMap's `true`.",
	}
	usePortInRedirects = &option[bool]{
		name: "use-port-in-redirects", in: both, kind: value.Bool, fallback: "false",
		doc: "The proxy's redirects name the port that it listens on.",
	}
)

var redirectFeature = feature{
	title: "Redirects",
	options: []declaration{
		permanentRedirect, permanentRedirectCode, temporalRedirect, temporalRedirectCode, appRoot, relativeRedirects, usePortInRedirects,
	},
	ingress: checkRedirects,
	host:    redirectRoot,
	route:   applyRedirect,
}

// redirectsWork is false where a temporal-redirect that is no URL makes ingress-nginx drop its fellows too.
func redirectsWork(in *ingress) bool {
	target, set := temporalRedirect.lookup(in)
	return !set || isURL(target)
}

func redirectStatus(in *ingress, code *option[int], highest int) int {
	if status := code.get(in); http.StatusMultipleChoices <= status && status <= highest {
		return status
	}
	return code.parsedValue
}

func checkRedirects(in *ingress) {
	needs(in, permanentRedirect, permanentRedirectCode)
	needs(in, temporalRedirect, temporalRedirectCode)
	for code, highest := range map[*option[int]]int{permanentRedirectCode: http.StatusPermanentRedirect, temporalRedirectCode: http.StatusTemporaryRedirect} {
		if written := code.get(in); redirectStatus(in, code, highest) != written {
			in.report(code.on(in).warning(fmt.Sprintf("%d is not allowed here", written)+ignoredFor(code.fallback), fmt.Sprintf("write a status from 300 to %d", highest)))
		}
	}
	switch {
	case !redirectsWork(in):
		in.report(temporalRedirect.on(in).warning("it is no http or https URL, so no redirect annotation of this Ingress has any effect", "write a full URL"))
	case temporalRedirect.annotates(in) && permanentRedirect.annotates(in):
		in.report(permanentRedirect.on(in).warning("it has no effect beside "+temporalRedirect.name, "remove one of the two"))
	}
	for _, o := range []*option[model.Template]{permanentRedirect, temporalRedirect} {
		if o.annotates(in) && in.protected() {
			in.report(o.on(in).note("the redirect is answered before any address list, limit or password is consulted"))
		}
	}
	if appRoot.get(in).String() == "/" {
		in.report(appRoot.on(in).warning("it redirects / to itself without end", "remove it"))
	}
}

// redirectTo is the filter for a location that may be only a path.
func (r *route) redirectTo(status int, location model.Template) redirect.Config {
	reply := r.reply()
	return redirect.Config{Status: status, Location: location, WithPort: reply.WithPort, Relative: reply.Relative}
}

// reply is how the proxy dresses its own answers on the route. Snippets leave theirs in its notes.
func (r *route) reply() script.Reply {
	if amended, found := recall[script.Reply](r.notes); found {
		return amended
	}
	return script.Reply{
		DefaultType: defaultType.get(r), WithPort: usePortInRedirects.get(r),
		Relative: relativeRedirects.get(r.config) || relativeRedirects.get(r) && redirectsWork(r.ingress),
	}
}

func applyRedirect(r *route) {
	switch in := r.ingress; {
	case r.bare() || !redirectsWork(in):
	case temporalRedirect.annotates(in):
		r.filters.set(r.redirectTo(redirectStatus(in, temporalRedirectCode, http.StatusTemporaryRedirect), temporalRedirect.get(in)))
	case permanentRedirect.annotates(in):
		r.filters.set(r.redirectTo(redirectStatus(in, permanentRedirectCode, http.StatusPermanentRedirect), permanentRedirect.get(in)))
	}
	reportSpareRedirect(r)
}

func reportSpareRedirect(r *route) {
	if _, redirects := filterOf[redirect.Config](r.filters); redirects && r.path.service.name == "" && len(r.ingress.pathsOn(r.host.name)) > 0 {
		r.report(r.ingress.at(r.path.field).warning(
			"no rule has the path / of "+r.host.String()+", so this Ingress's redirect also answers every path that no rule matches", "add a rule for /, in another Ingress"))
	}
}

// redirectRoot takes app-root from the longest path that has one, since nginx meets that first.
func redirectRoot(h *host) {
	var first *route
	for _, r := range h.routes {
		if !r.bare() && !r.ingress.refused && appRoot.annotates(r.ingress) && (first == nil || longestFirst(r.path.text, first.path.text) < 0) {
			first = r
		}
	}
	if first != nil {
		h.filters.add(approot.Config{Path: appRoot.get(first)})
		shareOption(h.step, appRoot, first.ingress, h.ingresses, h.String())
	}
}

// slashRedirects answers /a with a redirect to /a/, where a rule has the latter and none the former.
func (h *host) slashRedirects() []*model.Route {
	if !slices.ContainsFunc(h.routes, func(r *route) bool { return r.path.text != "/" && strings.HasSuffix(r.path.text, "/") }) {
		return nil
	}
	taken := map[string]bool{"": true}
	for _, r := range h.added {
		taken[r.Match.Path.Value] = true
	}
	for _, r := range h.routes {
		taken[r.path.text] = true
	}
	var redirects []*model.Route
	for _, r := range h.routes {
		bare, slashed := strings.CutSuffix(r.path.text, "/")
		if !slashed || taken[bare] || r.out.Match.Path.Type == model.PathPattern || r.out.Closed != "" {
			continue
		}
		taken[bare] = true
		h.report(r.ingress.at(r.path.field.Child("path")).note("it ends in a slash, so " + value.Quote(bare) + " is answered with a redirect to it"))
		config := r.redirectTo(http.StatusMovedPermanently, model.Literal(string(exchange.AppendEscapedPath(nil, []byte(r.path.text)))))
		config.KeepQuery = true
		kept := slices.DeleteFunc(slices.Clone(r.filters), func(f model.FilterConfig) bool { return !shapesOwnAnswers(f) })
		redirects = append(redirects, new(withPath(model.Route{Origin: r.out.Origin, Filters: append(kept, config).encode()}, model.PathExact, bare)))
	}
	return redirects
}

// shapesOwnAnswers knows the filters of a route that also apply to its slash redirect.
func shapesOwnAnswers(f model.FilterConfig) bool {
	switch f.(type) {
	case accesslog.Config, metrics.Config, tracing.Config, hsts.Config, responseheaders.Config, bodylimit.Config:
		return true
	}
	return false
}
