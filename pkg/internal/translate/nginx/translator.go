// Package nginx translates Ingresses as ingress-nginx reads them, quirks included.
//
// A feature is one file: its options, each declared once, and the hooks that
// turn them into the model. features.go lists them. The other files are the
// units that call those hooks: the ConfigMap, an Ingress, a host, a backend.
package nginx

import (
	corev1 "k8s.io/api/core/v1"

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
	translate.Keep(c, streamsUnit(corev1.ProtocolTCP))
	translate.Keep(c, streamsUnit(corev1.ProtocolUDP))
}

// Translate implements translate.Translator. It also takes the controller's own ConfigMaps, for admission.
func (Translator) Translate(c *translate.Context, key translate.Key) {
	switch flags := c.Options(); {
	case key.Kind == translate.Ingress:
		translateIngress(c, key)
	case key == configMapKey(flags.ConfigMap):
		translate.Keep(c, settingsUnit{})
		c.Claim(translate.Claim{})
	case key == configMapKey(flags.TCPServicesConfigMap) || key == configMapKey(flags.UDPServicesConfigMap):
		translate.Keep(c, streamsUnit(corev1.ProtocolTCP))
		translate.Keep(c, streamsUnit(corev1.ProtocolUDP))
		c.Claim(translate.Claim{})
	}
}

func translateIngress(c *translate.Context, key translate.Key) {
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

// settingsUnit publishes the settings.
type settingsUnit struct{}

func (settingsUnit) Translate(c *translate.Context) struct{} {
	cfg := translate.Read(c, configUnit{})
	s, out := step{c, cfg}, cfg.out
	out.TLS.DefaultCertificate = loadDefaultCertificate(s)
	checkGlobalDefaultBackend(s)
	c.Publish(&out)
	return struct{}{}
}
