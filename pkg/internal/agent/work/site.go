package work

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"go.opencensus.io/stats/view"
	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/logging"

	trustclient "lintel.dev/lintel/pkg/client/trust/clientset/versioned"
	"lintel.dev/lintel/pkg/internal/agent/report"
	"lintel.dev/lintel/pkg/internal/apply"
	"lintel.dev/lintel/pkg/internal/overview"
)

const (
	recordType = corev1.SecretType("fleet.lintel.dev/bundle")
	recordKey  = "record.json.gz"

	eventTimeout = 5 * time.Second
	// A pass reads every object of a Bundle.
	siteQPS = 100
)

// Site is the cluster that an agent runs in. Its methods are safe for concurrent use.
type Site interface {
	apply.Client
	// Home is the namespace of the agent and of Lintel's controller.
	Home() string
	// Records returns the local copy of each Bundle.
	Records(ctx context.Context) (map[string][]byte, error)
	// Save writes a local copy unless it is stored already, and Forget deletes one.
	Save(ctx context.Context, bundle string, record []byte) error
	Forget(ctx context.Context, bundle string) error
	// Observe passes on each overview that the site's controller publishes, until ctx ends.
	Observe(ctx context.Context, seen func(*overview.Overview)) error
	Describe(ctx context.Context) (report.Cluster, error)
	// Announce records an event about a Bundle, if it can.
	Announce(ctx context.Context, bundle, eventType, reason, message string)
}

type cluster struct {
	apply.Client
	kube        kubernetes.Interface
	trust       trustclient.Interface
	home, state string
}

// Connect checks the options, and makes no request yet. Home is the agent's namespace.
func Connect(config *rest.Config, home string, options Options) (Site, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.QPS, config.Burst = siteQPS, 2*siteQPS
	c := &cluster{home: home, state: options.StateNamespace}
	var err error
	if c.Client, err = apply.Connect(config); err != nil {
		return nil, err
	}
	if c.kube, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	if c.trust, err = trustclient.NewForConfig(config); err != nil {
		return nil, err
	}
	return c, view.Register(views...)
}

func (c *cluster) Home() string { return c.home }

func (c *cluster) Records(ctx context.Context) (map[string][]byte, error) {
	list, err := c.kube.CoreV1().Secrets(c.state).List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("type", string(recordType)).String()})
	if err != nil {
		return nil, err
	}
	records := map[string][]byte{}
	for _, secret := range list.Items {
		records[secret.Name] = secret.Data[recordKey]
	}
	return records, nil
}

func (c *cluster) Save(ctx context.Context, bundle string, record []byte) error {
	secrets, data := c.kube.CoreV1().Secrets(c.state), map[string][]byte{recordKey: record}
	stored, err := secrets.Get(ctx, bundle, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		_, err = secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: bundle}, Type: recordType, Data: data}, metav1.CreateOptions{})
	case err != nil:
	case stored.Type != recordType:
		err = fmt.Errorf("the Secret %s/%s is not the agent's; move it elsewhere", c.state, bundle)
	case !bytes.Equal(stored.Data[recordKey], record):
		stored.Data = data
		_, err = secrets.Update(ctx, stored, metav1.UpdateOptions{})
	}
	return err
}

func (c *cluster) Forget(ctx context.Context, bundle string) error {
	if err := c.kube.CoreV1().Secrets(c.state).Delete(ctx, bundle, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (c *cluster) Observe(ctx context.Context, seen func(*overview.Overview)) error {
	informer := coreinformers.NewFilteredConfigMapInformer(c.kube, c.home, 0, nil, func(list *metav1.ListOptions) {
		list.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, overview.ConfigMapName).String()
	})
	read := func(item any) {
		if parsed, err := overview.Parse(item.(*corev1.ConfigMap).Data); err != nil {
			logging.FromContext(ctx).Warnw("Cannot read the controller's status", zap.Error(err))
		} else {
			seen(parsed)
		}
	}
	if _, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: read, UpdateFunc: func(_, item any) { read(item) }}); err != nil {
		return err
	}
	informer.RunWithContext(ctx)
	return nil
}

func (c *cluster) Describe(ctx context.Context) (report.Cluster, error) {
	version, err := c.kube.Discovery().ServerVersion()
	if err != nil {
		return report.Cluster{}, err
	}
	described := report.Cluster{KubernetesVersion: version.GitVersion}
	// Most sites have no such kind.
	meshes, err := c.trust.TrustV1alpha1().Meshes().List(ctx, metav1.ListOptions{})
	if err == nil {
		described.Meshes = meshes.Items
	} else if !apierrors.IsNotFound(err) {
		return described, err
	}
	return described, nil
}

func (c *cluster) Announce(ctx context.Context, bundle, eventType, reason, message string) {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	now := metav1.Now()
	_, err := c.kube.CoreV1().Events(c.state).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: bundle + "-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Secret", Namespace: c.state, Name: bundle},
		Type:           eventType, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: "lintel-agent"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if err != nil {
		logging.FromContext(ctx).Debugw("Cannot record an event", zap.Error(err))
	}
}
