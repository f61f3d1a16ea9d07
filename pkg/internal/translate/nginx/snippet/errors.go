package snippet

import (
	"errors"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/customerrors"
	"lintel.dev/lintel/pkg/internal/filter/errorpage"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var errorPages = new(list[errorpage.Page])

var errorSection = section{
	title: "Error pages",
	directives: slices.Concat(
		[]directive{{
			syntax: "error_page STATUS ... [=[STATUS]] PATH|@NAME|URL", in: anyLevel | locationIf, read: readErrorPage,
			doc: "Answers these statuses from another route, whose guards apply, or with a redirect. The status stays unless `=` changes it.",
		}},
		forEach(allFamilies, func(f family) directive {
			return directive{
				syntax: "intercept_errors on|off", in: anyLevel,
				read: setting(value.OnOff, func(b *builder, on bool) {
					if b.carrier.family == f {
						b.intercept = &on
					}
				}),
				doc: "Whether error pages, and `custom-http-errors`, also replace the backend's answers.",
			}
		}),
	),
	route: (*builder).finishErrorPages,
	host:  (*builder).finishHostErrorPages,
}

func readErrorPage(r *reader) (err error) {
	statuses, target := r.Args[:len(r.Args)-1], r.Args[len(r.Args)-1]
	var page errorpage.Page
	if override, overrides := strings.CutPrefix(statuses[len(statuses)-1], "="); overrides {
		statuses = statuses[:len(statuses)-1]
		if page.OwnStatus = override == ""; !page.OwnStatus {
			if page.Status, err = parse(statusCode, override); err != nil {
				return err
			}
		}
	}
	if len(statuses) == 0 || target == "" {
		return errors.New("it needs a status and a target")
	}
	if page.Statuses, err = parseEach(value.Between(300, 599), statuses); err != nil {
		return err
	}
	if page.Target, err = r.template(target); err != nil {
		return err
	}
	r.snippet.hasErrorPages = true
	errorPages.add(r.into, page)
	return nil
}

func (b *builder) finishErrorPages() {
	custom, hasCustom := current[customerrors.Config](b)
	config := errorpage.Config{Intercept: hasCustom && !custom.OwnOnly}
	if b.intercept != nil {
		config.Intercept, custom.OwnOnly = *b.intercept, !*b.intercept
		if hasCustom {
			b.set(custom)
		}
	}
	outer, _ := errorPages.nearest(b.scope)
	for _, group := range hiddenByBranches(b, errorPages, "error_page", outer) {
		for _, page := range group.entries {
			page.When = group.when
			config.Pages = append(config.Pages, page)
		}
	}
	if len(config.Pages) > 0 {
		b.set(config)
	}
}

func (b *builder) finishHostErrorPages() {
	if slices.ContainsFunc(slices.Concat(b.site.Server, b.site.Paths, []*Snippet{b.site.HTTP}), func(s *Snippet) bool { return s != nil && s.hasErrorPages }) {
		pages, _ := errorPages.nearest(b.scope)
		b.set(errorpage.Config{OnHost: true, Pages: pages})
	}
}
