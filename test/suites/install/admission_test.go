//go:build linux && suite

package install

import (
	"errors"
	"net/http"
	"path/filepath"
	"testing"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/program"
)

const (
	badField = "nginx.ingress.kubernetes.io/whitelist-source-range"
	badValue = "10.0.0.0/33"
	// badFix is part of the advice that comes with the error.
	badFix = "a range such as"
)

var badIngress = ingress("shop", "bad", badField+": "+badValue)

func (i *installation) testBadIngressRefused(t *testing.T) {
	// The webhook fails open, so it must be seen to work before anything bad is applied for good.
	await.Until(t, "the webhook to be in force", func() error {
		if _, err := i.Kubectl(badIngress, "apply", "--dry-run=server", "--filename=-"); err == nil {
			return errors.New("a bad Ingress was admitted")
		}
		return nil
	})
	out, err := i.Kubectl(badIngress, "apply", "--filename=-")
	if err == nil {
		t.Fatalf("The bad Ingress was admitted: %s", out)
	}
	if err := contains(out, "denied the request", badField, badValue, badFix); err != nil {
		t.Error(err)
	}
}

func (i *installation) testBadSettingsRefused(t *testing.T) {
	for configMap, key := range map[string]string{
		"config-logging":       "loglevel.proxy",
		"config-observability": "metrics-protocol",
		"config-ingress":       "proxy-body-size",
	} {
		if err := i.setKeys(configMap, `"`+key+`": "nonsense"`); err == nil {
			t.Errorf("A bad %s was admitted", configMap)
		} else if err := contains(err.Error(), "denied the request", key, "nonsense"); err != nil {
			t.Error(err)
		}
	}
}

func (i *installation) testBadIngressContained(t *testing.T) {
	i.rememberKeys(t, "lintel-webhook-certs")
	i.undisturbed(t, func() {
		config := filepath.Join(program.Root(t), "config")
		i.MustKubectl(t, "delete", "--filename="+config, "--selector=app.kubernetes.io/component=webhook")
		await.Until(t, "the API server to forget the webhook", func() error {
			return program.WithOutput(i.Kubectl(badIngress, "apply", "--filename=-"))
		})
		// The field is a protection, so its route is closed.
		i.awaitEverywhere(t, "http://bad.test/", http.StatusServiceUnavailable)
		i.awaitEvent(t, "bad", "Warning", badField, badFix)
		i.publish(t, "after-bad")
	})
}
