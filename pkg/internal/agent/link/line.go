package link

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/connrotation"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	"lintel.dev/lintel/pkg/client/fleet/clientset/versioned"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/internal/version"
)

// line is one site's clients for one hub. Its credential can change beneath them.
type line struct {
	site   identity.Site
	server string

	fleet    versioned.Interface
	requests certificatesclient.CertificateSigningRequestInterface
	leases   coordinationclient.LeaseInterface

	current atomic.Pointer[transport]
}

type transport struct {
	http.RoundTripper
	connections *connrotation.Dialer
}

func newLine(credential identity.Credential) (*line, error) {
	l := &line{site: credential.Site, server: credential.Hub.Server}
	config, client := &rest.Config{Host: l.server, QPS: -1}, &http.Client{Transport: l}
	var err error
	if l.fleet, err = versioned.NewForConfigAndClient(config, client); err != nil {
		return nil, err
	}
	certificates, err := certificatesclient.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	coordination, err := coordinationclient.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	l.requests, l.leases = certificates.CertificateSigningRequests(), coordination.Leases(l.site.Namespace())
	return l, l.use(credential)
}

func (l *line) RoundTrip(request *http.Request) (*http.Response, error) {
	return l.current.Load().RoundTrip(request)
}

// use shows a credential from now on. Requests under way get time to end; then watches are cut, and start again by themselves.
func (l *line) use(credential identity.Credential) error {
	next := &transport{connections: connrotation.NewDialer((&net.Dialer{Timeout: requestTimeout}).DialContext)}
	config := credential.Config()
	config.Dial, config.UserAgent = next.connections.DialContext, "lintel-agent/"+version.String()
	var err error
	if next.RoundTripper, err = rest.TransportFor(config); err != nil {
		return err
	}
	if last := l.current.Swap(next); last != nil {
		time.AfterFunc(requestTimeout, last.connections.CloseAll)
	}
	return nil
}

// hangUp closes all connections. The next request dials again.
func (l *line) hangUp() {
	if l != nil {
		l.current.Load().connections.CloseAll()
	}
}

func (l *line) ownSite(ctx context.Context) (*v1alpha1.Site, error) {
	site, err := l.fleet.FleetV1alpha1().Sites().Get(ctx, l.site.Name, metav1.GetOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading the Site: %w", err)
	}
	if site.UID != l.site.UID {
		return nil, fmt.Errorf("the name %s now belongs to another site", site.Name)
	}
	return site, nil
}
