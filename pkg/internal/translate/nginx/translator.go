// Package nginx translates Ingresses as ingress-nginx reads them, quirks included.
//
// A feature is one file: its options, each declared once, and the hooks that
// turn them into the model. features.go lists them. The other files are the
// units that call those hooks: the ConfigMap, an Ingress, a host, a backend.
package nginx

import (
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
)

// hostSet ties the hosts of Ingresses to the HTTP and HTTPS listeners.
const hostSet = "ingress"

// Translator is the translate.Translator of Ingresses.
type Translator struct{}

var _ translate.Translator = Translator{}

// Kinds implements translate.Translator.
func (Translator) Kinds() []string { return []string{translate.Ingress} }

// TranslateGlobals implements translate.Translator.
func (Translator) TranslateGlobals(c *translate.Context) {
	translate.Keep(c, settingsUnit{})
	translate.Keep(c, hostUnit(model.CatchAll))
}

// Translate implements translate.Translator. It also takes the controller's own ConfigMaps, for admission.
func (t Translator) Translate(c *translate.Context, key translate.Key) {
	if key.Kind == translate.ConfigMap {
		translate.Keep(c, settingsUnit{})
	}
	if key.Kind != translate.Ingress {
		return
	}
	in := translate.Read(c, ingressUnit(key))
	if in == nil {
		return
	}
	claim := translate.Claim{Object: in.object}
	for _, name := range in.hosts() {
		translate.Keep(c, hostUnit(name))
		claim.Keys = append(claim.Keys, model.Key{Kind: model.KindHost, HostSet: hostSet, Name: name})
	}
	for p := range in.backends {
		claim.Keys = append(claim.Keys, model.Key{Kind: model.KindBackend, Name: backendUnit{service: p.service}.name()})
		claim.MissingService = !checkService(step{c, in.config}, in, p) || claim.MissingService
	}
	c.Claim(claim)
}

// settingsUnit publishes the settings, and keeps the listeners.
type settingsUnit struct{}

func (settingsUnit) Translate(c *translate.Context) struct{} {
	cfg := translate.Read(c, configUnit{})
	out := cfg.out
	c.Publish(&out)
	return struct{}{}
}
