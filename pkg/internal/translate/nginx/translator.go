// Package nginx translates Ingresses as ingress-nginx reads them, quirks included.
package nginx

import "lintel.dev/lintel/pkg/internal/translate"

// Translator is the translate.Translator of Ingresses.
type Translator struct{}

var _ translate.Translator = Translator{}

// Kinds implements translate.Translator.
func (Translator) Kinds() []string { return []string{translate.Ingress} }

// Translate implements translate.Translator.
func (Translator) Translate(*translate.Context, translate.Key) {}

// TranslateGlobals implements translate.Translator.
func (Translator) TranslateGlobals(*translate.Context) {}
