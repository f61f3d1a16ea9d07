package admission

import (
	"testing"

	"github.com/spf13/pflag"

	"lintel.dev/lintel/pkg/reconciler/ingress"
)

// config-flags gives both programs the same LINTEL_FEATURE_GATES.
func TestTheWebhookKnowsTheControllersGates(t *testing.T) {
	controller, webhook := pflag.NewFlagSet("controller", pflag.ContinueOnError), pflag.NewFlagSet("webhook", pflag.ContinueOnError)
	new(ingress.Options).AddFlags(controller)
	new(Options).AddFlags(webhook)
	if err := webhook.Set("feature-gates", controller.Lookup("feature-gates").Value.String()); err != nil {
		t.Error(err)
	}
}
