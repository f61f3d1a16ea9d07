// Package translators lists the routing APIs that Lintel serves.
package translators

import (
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/gateway"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
	"lintel.dev/lintel/pkg/internal/translate/policy"
)

// All returns a translator for each, to give to one engine.
func All() []translate.Translator {
	return []translate.Translator{nginx.Translator{}, gateway.Translator{}, policy.Translator{}}
}
