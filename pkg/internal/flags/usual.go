package flags

import (
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/translate"
)

// AssumeClasses serves the usual classes with no object for them, which manifests seldom hold.
func (c *Config) AssumeClasses() {
	c.Translate.AssumeIngressClass, c.Translate.AssumeGatewayClass = true, "lintel"
}

// UsualConfigMap returns the one ConfigMap that is named as ingress-nginx's
// chart and static manifests name their settings: the likely value of --configmap.
func UsualConfigMap(configMaps []translate.Key) (key translate.Key, found bool) {
	usual := slices.DeleteFunc(slices.Clone(configMaps), func(key translate.Key) bool {
		return !strings.HasSuffix(key.Name, "ingress-nginx-controller")
	})
	if len(usual) != 1 {
		return key, false
	}
	return usual[0], true
}
