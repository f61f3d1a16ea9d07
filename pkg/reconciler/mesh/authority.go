package mesh

import (
	"context"
	"errors"
	"time"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/pki"
)

// errOrdered says that a certificate is on its way. The same order is to be given again.
var errOrdered = errors.New("the certificate has been ordered")

// The names of orders, beside those of the webhooks.
const (
	anchorOrder = "anchor"
	issuerOrder = "issuer"
)

// order asks for one certificate.
type order struct {
	pki.Request
	// name tells the orders of one mesh apart.
	name     string
	validity v1alpha1.Validity
	// spent are certificates that are not new.
	spent pki.Certificates
	store func(pki.Pair) error
}

// authority makes certificates.
type authority interface {
	issue(context.Context, order) error
}

func (p *pass) chooseAuthority() authority {
	if p.mesh.Spec.CertManager != nil {
		return certManager{p}
	}
	return builtIn{}
}

type builtIn struct{}

func (builtIn) issue(_ context.Context, o order) error {
	pair, err := pki.Issue(o.Request, time.Now())
	if err != nil {
		return err
	}
	return o.store(pair)
}
