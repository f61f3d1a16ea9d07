package enrollment

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"go.uber.org/zap"
	"golang.org/x/net/netutil"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	secretinformer "knative.dev/pkg/injection/clients/namespacedkube/informers/core/v1/secret"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/system"
	"knative.dev/pkg/webhook"
	certresources "knative.dev/pkg/webhook/certificates/resources"

	"lintel.dev/lintel/pkg/apis/fleet/v1alpha1"
	fleetinformers "lintel.dev/lintel/pkg/client/fleet/informers/externalversions/fleet/v1alpha1"
	siteinformer "lintel.dev/lintel/pkg/client/fleet/injection/informers/fleet/v1alpha1/site"
	"lintel.dev/lintel/pkg/internal/fleet/entry"
	"lintel.dev/lintel/pkg/internal/fleet/hubenv"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
	"lintel.dev/lintel/pkg/internal/fleet/recovery"
)

// Strangers can reach the endpoint, and must not be able to fill the hub's memory.
const (
	maxConnections = 512
	maxHeader      = 8 << 10
	readTimeout    = 5 * time.Second
	writeTimeout   = 15 * time.Second
)

// doorkeeper is the hub's side of package recovery.
type doorkeeper struct {
	*Reconciler
	port       uint16
	cached     fleetinformers.SiteInformer
	secrets    corelisters.SecretNamespaceLister
	secretName string
}

var _ recovery.Hub = doorkeeper{}

func newDoorkeeper(ctx context.Context, r *Reconciler) doorkeeper {
	return doorkeeper{
		Reconciler: r,
		port:       hubenv.Get(ctx).RecoveryPort,
		cached:     siteinformer.Get(ctx),
		secrets:    secretinformer.Get(ctx).Lister().Secrets(system.Namespace()),
		secretName: webhook.GetOptions(ctx).SecretName,
	}
}

func (d doorkeeper) serve(ctx context.Context) error {
	// An empty cache would refuse everybody.
	if !cache.WaitForCacheSync(ctx.Done(), d.cached.Informer().HasSynced) {
		return nil
	}
	listener, err := net.Listen("tcp", ":"+strconv.Itoa(int(d.port)))
	if err != nil {
		return err
	}
	server := &http.Server{
		Handler:        recovery.NewHandler(d),
		BaseContext:    func(net.Listener) context.Context { return ctx },
		MaxHeaderBytes: maxHeader,
		ReadTimeout:    readTimeout,
		WriteTimeout:   writeTimeout,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(netutil.LimitListener(listener, maxConnections)); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Secret is the webhook's key, which is the one secret that the replicas share.
func (d doorkeeper) Secret() ([]byte, error) {
	secret, err := d.secrets.Get(d.secretName)
	if err != nil {
		return nil, err
	}
	if len(secret.Data[certresources.ServerKey]) == 0 {
		return nil, errors.New("the webhook has no key yet")
	}
	return secret.Data[certresources.ServerKey], nil
}

func (d doorkeeper) Site(name string) *v1alpha1.Site {
	site, _ := d.cached.Lister().Get(name) // A lister's only error is that there is none.
	return site
}

func (d doorkeeper) Readmit(ctx context.Context, proven *v1alpha1.Site) (token identity.Token, err error) {
	site, err := d.sites.Get(ctx, proven.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && (site.UID != proven.UID || !site.IsWelcome() || !bytes.Equal(site.Status.PublicKey, proven.Status.PublicKey)) {
		return token, recovery.ErrRefused
	}
	if err == nil {
		token, err = entry.BootstrapToken(ctx, d.kube.CoreV1(), site, v1alpha1.MinCredentialLifetime)
	}
	if err != nil {
		logging.FromContext(ctx).Errorw("Cannot let a site back in", "site", proven.Name, zap.Error(err))
		return token, err
	}
	d.recorder.Event(site, corev1.EventTypeNormal, "Recovering", "the agent has no working credential, and has proved that it has the recorded key")
	return token, nil
}

func (doorkeeper) Count(ctx context.Context, result recovery.Result) {
	count(ctx, recoveriesMeasure, string(result))
}
