package resources

import (
	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/rotation"
)

// Webhook is one of Linkerd's admission webhooks.
type Webhook struct {
	Name string
	// Reader is the component whose pods serve it.
	Reader   string
	Mutating bool
}

// Webhooks are all three.
var Webhooks = []Webhook{
	{Name: "proxy-injector", Reader: linkerd.Injector, Mutating: true},
	{Name: "sp-validator", Reader: linkerd.Destination},
	{Name: "policy-validator", Reader: linkerd.Destination},
}

// Secret names the Secret of its certificate.
func (w Webhook) Secret() string { return "linkerd-" + w.Name + "-k8s-tls" }

// Registration names its webhook configuration.
func (w Webhook) Registration() string { return "linkerd-" + w.Name + "-webhook-config" }

// Host is the name by which the API server calls it.
func (w Webhook) Host(namespace string) string { return "linkerd-" + w.Name + "." + namespace + ".svc" }

// ReadServing returns the zero value for a missing Secret.
func ReadServing(secret *corev1.Secret) (serving rotation.Serving, err error) {
	if isBlank(secret) {
		return serving, nil
	}
	if serving.Current, err = tlsSlot.read(secret); err != nil {
		return serving, err
	}
	if nextSlot.in(secret) {
		if serving.Next, err = nextSlot.read(secret); err != nil {
			return serving, err
		}
	}
	previous, err := previousSlot.readAny(secret)
	serving.Previous = previous.Certificate()
	return serving, err
}

// MakeServing returns the webhook's Secret. Linkerd reads only tls.crt and tls.key.
func (w Webhook) MakeServing(stored *corev1.Secret, namespace string, serving rotation.Serving) *corev1.Secret {
	secret := editSecret(stored, namespace, w.Secret(), corev1.SecretTypeTLS)
	tlsSlot.write(secret, serving.Current)
	nextSlot.write(secret, serving.Next)
	if previousSlot.write(secret, pki.Pair{}); serving.Previous != nil {
		secret.Data[previousSlot.chain] = pki.Certificates{serving.Previous}.PEM()
	}
	return secret
}
