package nginx

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// config is the controller's ConfigMap, parsed, with what the settings hooks
// made of it. Later hooks may read it, and nobody may change it.
type config struct {
	catalog *catalog
	keys    values
	notes   notes
	variables
	// out lacks the default certificate, whose renewal must not retranslate every Ingress.
	out model.Settings
	// closures are why routes must answer 503.
	closures []closure
}

// closure closes every Ingress, except those that override the key with an annotation.
type closure struct {
	reason       string
	overriddenBy string
}

func (c *config) layers() (annotations, configMap *values) { return nil, &c.keys }

// settings is the argument of the settings hook.
type settings struct {
	step
	*config
	// filters run around every request, before a host is chosen.
	filters filters
	// streamFilters run around every session of a TCP or UDP service.
	streamFilters filters
}

// streamFilters is the note in which the settings leave those filters.
type streamFilters []model.Filter

// refs resolves the ConfigMap's references, which may name any namespace.
func (s *settings) refs() resolver {
	return resolver{c: s.c, namespace: s.keys.object.Namespace, anyNamespace: true}
}

// close makes the routes of every Ingress answer 503, because a global protection is broken.
func (s *settings) close(f finding.Finding) {
	s.closures = append(s.closures, closure{reason: s.reportLoss(f, finding.Closed, "every Ingress answers 503")})
}

func configMapKey(name types.NamespacedName) translate.Key {
	return translate.Key{Kind: translate.ConfigMap, Namespace: name.Namespace, Name: name.Name}
}

// configUnit parses the controller's ConfigMap. Every other unit reads it.
type configUnit struct{}

func (configUnit) Translate(c *translate.Context) *config {
	name := c.Options().ConfigMap
	cfg := &config{catalog: features, keys: values{
		object:  configMapKey(name),
		written: map[string]written{},
	}}
	s := &settings{step: step{c, cfg}, config: cfg}
	if name.Name != "" {
		data, err := s.refs().configMap(name)
		switch at := (place{object: cfg.keys.object}); {
		case errors.Is(err, translate.ErrNotFound):
			s.report(at.unresolved("the controller's ConfigMap does not exist, so the defaults apply", "create it, or correct --configmap"))
		case err != nil:
			// It may hold a protection.
			s.close(at.failed(err))
		}
		for _, key := range slices.Sorted(maps.Keys(data)) {
			s.readKey(key, data[key])
		}
	}
	for _, f := range cfg.catalog.features {
		fail := s.report
		if f.protects {
			fail = s.close
		}
		isolate(f, f.settings, s, cfg.keys.object, fail)
	}
	cfg.checkVariables(s.step, &variables{})
	cfg.out.Filters = s.filters.encode()
	remember(&cfg.notes, streamFilters(s.streamFilters.encode()))
	return cfg
}

func (s *settings) readKey(key, text string) {
	at := place{object: s.keys.object, field: finding.Data(key)}
	e, known := s.catalog.keys[key]
	switch {
	case key == "_example":
		return
	case !known:
		s.report(unknownName(at, "key", key, s.catalog.keys))
		return
	case e.moot:
		s.report(at.note("it is not needed: " + lowerFirst(e.doc)))
		return
	}
	w := written{field: at.field, text: text}
	parsed, err := e.parse(text)
	blank := strings.TrimSpace(text) == ""
	switch {
	case blank && (err != nil || e.unsupported != ""):
		s.report(at.note("it is empty, which is the same as leaving it out"))
		return
	case err != nil:
		s.reject(e, badValue(at, e, err))
	case e.unsupported != "" && text == e.fallback:
	case e.unsupported != "" && e.feature.protects:
		s.close(at.differing().invalid("it is not supported: "+e.unsupported, "protect the routes in another way, then remove it"))
	case e.unsupported != "":
		s.report(at.differing().warning("it is not supported and has no effect: "+e.unsupported, "remove it"))
	default:
		w.value = parsed
		if template, ok := parsed.(model.Template); ok {
			s.use(at, template)
		}
	}
	s.keys.written[key] = w
}

func (s *settings) reject(e *entry, f finding.Finding) {
	switch {
	case e.onError == closeRoutes && e.overriddenBy != "":
		reason := s.reportLoss(f, finding.Closed, "every Ingress without its own value answers 503")
		s.closures = append(s.closures, closure{reason, e.overriddenBy})
	case e.onError == closeRoutes:
		s.close(f)
	case e.name == riskLevel.name:
		f.Message += ignoredFor(low.String())
		s.report(f)
	default:
		f.Message += ignoredFor(e.fallback)
		s.report(f)
	}
}
