package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/rotation"
	"lintel.dev/lintel/pkg/reconciler/mesh/resources"
)

const (
	orderPrefix = "lintel-new-"
	// certManagerPatience is how long an order may take before it counts as a fault.
	certManagerPatience = time.Minute
	// shelfLife is how long a result may lie unused. An older one is left over from a crash, or was unfit.
	shelfLife = time.Hour
)

// certManager orders each certificate with a Certificate that lasts only until its Secret has been copied.
// A lasting one would renew by its own clock, and could sign with an anchor that pods do not trust yet.
type certManager struct{ *pass }

func (c certManager) issue(ctx context.Context, o order) error {
	name := orderPrefix + o.name
	c.openOrders = append(c.openOrders, o.name)
	certificate, err := c.place(ctx, name, o)
	if err != nil {
		return err
	}
	secret, err := c.secret(ctx, name)
	if err != nil {
		return err
	}
	pair, err := resources.ReadOrder(secret)
	if err != nil {
		return err
	}
	now := time.Now()
	switch {
	case !pair.Exists() || now.Before(pair.Certificate().NotBefore):
		return awaiting(certificate, now)
	// An earlier order's, or signed before cert-manager saw the anchor change. A missing Secret is issued anew.
	case o.spent.Has(pair.Certificate()), o.Role == pki.Issuer && !pair.Chain.ChainsTo(o.Parent.Certificate()),
		secret.CreationTimestamp.Before(&certificate.CreationTimestamp), now.Sub(secret.CreationTimestamp.Time) > shelfLife:
		if err := c.discard(ctx, name); err != nil {
			return err
		}
		return awaiting(certificate, now)
	}
	if err := o.accepts(pair, now); err != nil {
		return &rotation.Fault{Reason: "Unfit", Message: fmt.Sprintf(
			"cert-manager's certificate in Secret %s/%s cannot be used: %v; mend its issuer, then delete that Secret", c.namespace, name, err)}
	}
	if err := o.store(pair); err != nil {
		return err
	}
	c.openOrders = slices.DeleteFunc(c.openOrders, func(open string) bool { return open == o.name })
	c.warnOfLeftover(ctx, c.withdraw(ctx, name))
	return nil
}

// withdrawLeftovers removes the copies of keys that a crash, a failed request or a change of the spec left behind.
func (c certManager) withdrawLeftovers(ctx context.Context) {
	orders := []string{anchorOrder, issuerOrder}
	for _, hook := range resources.Webhooks {
		orders = append(orders, hook.Name)
	}
	for _, name := range orders {
		if slices.Contains(c.openOrders, name) {
			continue
		}
		secret, err := c.secret(ctx, orderPrefix+name)
		if secret != nil {
			err = c.withdraw(ctx, secret.Name)
		}
		c.warnOfLeftover(ctx, err)
	}
}

// warnOfLeftover sets no condition, since that would hold up a rotation.
func (c certManager) warnOfLeftover(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		c.announce(ctx, corev1.EventTypeWarning, "NotWithdrawn", "A copy of a key may be left, and a later pass tries again: "+err.Error())
	}
}

func (o order) accepts(pair pki.Pair, now time.Time) error {
	if !now.Before(rotation.RenewAt(pair.Certificate(), o.validity)) {
		return errors.New("it is due for renewal already")
	}
	return o.Fits(pair.Certificate())
}

func awaiting(certificate *resources.Certificate, now time.Time) error {
	why, failed := "is cert-manager running, and do the clocks agree?", false
	for _, condition := range certificate.Status.Conditions {
		if condition.Type == "Issuing" && condition.Message != "" {
			why, failed = condition.Message, condition.Status == metav1.ConditionFalse
		}
	}
	if !failed && now.Sub(certificate.CreationTimestamp.Time) < certManagerPatience {
		return errOrdered
	}
	return &rotation.Fault{Reason: "NotIssued", Message: fmt.Sprintf("cert-manager has not issued Certificate %s/%s: %.500s", certificate.Namespace, certificate.Name, why)}
}

func (c certManager) place(ctx context.Context, name string, o order) (*resources.Certificate, error) {
	certificate, issuer := resources.MakeOrder(c.namespace, name, o.Request, c.mesh.Spec.CertManager)
	var err error
	if issuer != nil {
		err = applyOrder(ctx, c.at(c.rest().Patch(types.ApplyPatchType), "issuers", name), issuer)
	}
	if err == nil {
		err = applyOrder(ctx, c.at(c.rest().Patch(types.ApplyPatchType), "certificates", name), certificate)
	}
	if apierrors.IsNotFound(err) {
		return nil, &rotation.Fault{Reason: "CertManagerMissing", Message: "the cluster does not serve " + resources.CertManager.String() +
			"; install cert-manager, or remove spec.certManager"}
	} else if err != nil {
		return nil, fmt.Errorf("ordering %s from cert-manager: %w", name, err)
	}
	return certificate, nil
}

// applyOrder applies the object, and fills it in from the answer.
func applyOrder[T any](ctx context.Context, request *rest.Request, object *T) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	result := request.Param("fieldManager", "lintel-trust").Param("force", "true").Body(body).Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	answer, _ := result.Raw() // Its error is the same.
	return json.Unmarshal(answer, object)
}

// withdraw deletes the Secret last, or cert-manager would issue it again.
func (c certManager) withdraw(ctx context.Context, name string) error {
	for _, resource := range []string{"certificates", "issuers"} {
		if err := c.at(c.rest().Delete(), resource, name).Do(ctx).Error(); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("withdrawing the order %s: %w", name, err)
		}
	}
	return c.discard(ctx, name)
}

func (c certManager) discard(ctx context.Context, name string) error {
	if err := c.client.CoreV1().Secrets(c.namespace).Delete(ctx, name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting Secret %s: %w", name, err)
	}
	return nil
}

func (c certManager) rest() rest.Interface { return c.client.Discovery().RESTClient() }

func (c certManager) at(request *rest.Request, resource, name string) *rest.Request {
	return request.AbsPath("/apis", resources.CertManager.String()).Namespace(c.namespace).Resource(resource).Name(name).SetHeader("Accept", "application/json")
}
