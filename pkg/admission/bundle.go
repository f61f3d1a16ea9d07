package admission

import (
	"bytes"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	admissionlisters "k8s.io/client-go/listers/admissionregistration/v1"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/reconciler"
	certresources "knative.dev/pkg/webhook/certificates/resources"
)

// bundleReconciler copies the webhook's authority into its ValidatingWebhookConfiguration.
// Rules, selectors and the failure policy stay the operator's.
type bundleReconciler struct {
	reconciler.LeaderAwareFuncs

	key            types.NamespacedName
	client         kubernetes.Interface
	configurations admissionlisters.ValidatingWebhookConfigurationLister
	secret         func() (*corev1.Secret, error)
}

func (r *bundleReconciler) authority() ([]byte, error) {
	secret, err := r.secret()
	if err != nil {
		return nil, err
	}
	if len(secret.Data[certresources.CACert]) == 0 {
		return nil, fmt.Errorf("no certificate in Secret %s yet; the leader makes it", secret.Name)
	}
	return secret.Data[certresources.CACert], nil
}

// Reconcile implements controller.Reconciler. An object that is missing now brings an event when it appears.
func (r *bundleReconciler) Reconcile(ctx context.Context, key string) error {
	authority, err := r.authority()
	if err != nil || !r.IsLeaderFor(r.key) {
		return controller.NewSkipKey(key)
	}
	configuration, err := r.configurations.Get(r.key.Name)
	if apierrors.IsNotFound(err) {
		return controller.NewSkipKey(key)
	} else if err != nil {
		return err
	}

	configuration, changed := configuration.DeepCopy(), false
	for i := range configuration.Webhooks {
		if config := &configuration.Webhooks[i].ClientConfig; !bytes.Equal(config.CABundle, authority) {
			config.CABundle, changed = authority, true
		}
	}
	if !changed {
		return nil
	}
	if _, err := r.client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Update(ctx, configuration, metav1.UpdateOptions{}); err != nil {
		return fmt.Errorf("writing the CA bundle: %w", err)
	}
	return nil
}
