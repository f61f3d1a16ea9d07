package feed

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/translate"
)

const (
	fetchWorkers = 16
	fetchTimeout = 30 * time.Second
	// PollInterval is how often an object that no watch covers is read again.
	PollInterval = 5 * time.Second
	// amendRetry is the pause after Amend has failed.
	amendRetry = time.Minute
	// refusalGrace is how long a refusal must last to be believed: an API server that has just started refuses for a moment.
	refusalGrace = 3 * time.Second
)

var errForbidden = errors.New("the controller may not read it")

// FetchOptions configure a Fetcher.
type FetchOptions struct {
	Client   kubernetes.Interface
	Metadata metadata.Interface
	// Namespace is the one that may be watched, or empty for all.
	Namespace string
	// Report is given each version of each wanted object.
	Report func(Change)
	// Amend, if set, may change a Secret before it is reported. After an error it is reported regardless, and amended again later.
	Amend func(context.Context, *corev1.Secret) error
}

// Fetcher reads the Secrets and ConfigMaps that are wanted, and follows them. Of all others it holds nothing.
type Fetcher struct {
	options FetchOptions
	queue   workqueue.TypedRateLimitingInterface[translate.Key]
	// watches has the kinds that may be watched. The others are polled, which needs only the right to get.
	watches map[string]*cache.Reflector

	mu     sync.Mutex
	wanted map[translate.Key]*wanted
}

// wanted is an object that is followed.
type wanted struct {
	report
	// refusedSince is when the present run of refusals began. Only the worker that has the key uses it.
	refusedSince time.Time
}

// lastingRefusal notes the result of a fetch, and reports whether refusals have outlasted the grace.
func (w *wanted) lastingRefusal(err error) bool {
	if !apierrors.IsForbidden(err) {
		w.refusedSince = time.Time{}
		return false
	}
	if w.refusedSince.IsZero() {
		w.refusedSince = time.Now()
	}
	return time.Since(w.refusedSince) >= refusalGrace
}

// report is what was last reported of an object.
type report struct {
	// version is empty unless the object itself was reported, and err is nil if nothing was.
	version string
	err     error
	// unfinished means that this version is to be amended again.
	unfinished bool
}

// NewFetcher asks the API server which of the two kinds it may watch.
func NewFetcher(ctx context.Context, options FetchOptions) (*Fetcher, error) {
	f := &Fetcher{
		options: options,
		queue:   workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[translate.Key](50*time.Millisecond, PollInterval)),
		watches: map[string]*cache.Reflector{},
		wanted:  map[translate.Key]*wanted{},
	}
	for kind, resource := range map[string]string{translate.Secret: "secrets", translate.ConfigMap: "configmaps"} {
		if err := f.watch(ctx, kind, resource); err != nil {
			f.queue.ShutDown()
			return nil, fmt.Errorf("watching %s: %w", resource, err)
		}
	}
	return f, nil
}

func (f *Fetcher) watch(ctx context.Context, kind, resource string) error {
	client := f.options.Metadata.Resource(corev1.SchemeGroupVersion.WithResource(resource)).Namespace(f.options.Namespace)
	allowed, err := MayList(ctx, client.List)
	if err != nil {
		return err
	}
	if !allowed {
		logging.FromContext(ctx).Infow("No right to list "+resource+", so those in use are polled", "interval", PollInterval)
		return nil
	}

	f.watches[kind] = notices{
		changed: func(object metav1.Object, version string) {
			f.notice(translate.Key{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}, version)
		},
		began: func() { f.fetchAgain(kind) },
	}.reflector(resource, client)
	return nil
}

// notice is told the version that an object has now, which is empty if it is gone.
func (f *Fetcher) notice(key translate.Key, version string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if w := f.wanted[key]; w != nil && (version == "" || w.version != version) {
		f.queue.Add(key)
	}
}

// fetchAgain makes up for the time in which a kind was not watched.
func (f *Fetcher) fetchAgain(kind string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for key := range f.wanted {
		if key.Kind == kind {
			f.queue.Add(key)
		}
	}
}

func identity(object metav1.Object) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(), ResourceVersion: object.GetResourceVersion(),
	}
}

// Want starts following an object.
func (f *Fetcher) Want(key translate.Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.wanted[key] = &wanted{}
	f.queue.Add(key)
}

// Release stops following an object.
func (f *Fetcher) Release(key translate.Key) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.wanted, key)
}

// Run fetches until ctx ends.
func (f *Fetcher) Run(ctx context.Context) error {
	var running sync.WaitGroup
	defer running.Wait()
	defer f.queue.ShutDown()

	for _, watch := range f.watches {
		running.Go(func() { watch.RunWithContext(ctx) })
	}
	for range fetchWorkers {
		running.Go(func() {
			for key, stop := f.queue.Get(); !stop && ctx.Err() == nil; key, stop = f.queue.Get() {
				f.refresh(ctx, key)
				f.queue.Done(key)
			}
		})
	}
	<-ctx.Done()
	return nil
}

func (f *Fetcher) refresh(ctx context.Context, key translate.Key) {
	f.mu.Lock()
	w := f.wanted[key]
	var last report
	if w != nil {
		last = w.report
	}
	f.mu.Unlock()
	if w == nil {
		f.queue.Forget(key)
		return
	}

	object, err := f.get(ctx, key)
	switch refused := w.lastingRefusal(err); {
	case err == nil, errors.Is(err, translate.ErrNotFound):
		f.queue.Forget(key)
		if f.watches[key.Kind] == nil || f.options.Namespace != "" && f.options.Namespace != key.Namespace {
			f.queue.AddAfter(key, PollInterval)
		}
	case refused && last.version == "":
		f.queue.AddRateLimited(key)
		err = errForbidden
	default:
		// An API server in trouble must not take a certificate away, so what is known stands, or stays pending.
		if f.queue.NumRequeues(key) == 0 && ctx.Err() == nil {
			logging.FromContext(ctx).Warnw("Could not fetch; trying again", "object", key.String(), zap.Error(err))
		}
		f.queue.AddRateLimited(key)
		return
	}

	next := report{err: err}
	if err == nil {
		next.version = object.GetResourceVersion()
	}
	if next == last {
		return
	}
	next.unfinished = !f.amend(ctx, key, object)

	f.mu.Lock()
	defer f.mu.Unlock()
	if f.wanted[key] == w {
		w.report = next
		f.options.Report(Change{Key: key, Object: object, Err: err})
	}
}

// amend reports whether nothing is left to do.
func (f *Fetcher) amend(ctx context.Context, key translate.Key, object translate.Object) bool {
	secret, isSecret := object.(*corev1.Secret)
	if !isSecret || f.options.Amend == nil {
		return true
	}
	err := f.options.Amend(ctx, secret)
	if err != nil {
		logging.FromContext(ctx).Warnw("Serving the Secret as it is", "object", key.String(), zap.Error(err))
		f.queue.AddAfter(key, amendRetry)
	}
	return err == nil
}

func (f *Fetcher) get(ctx context.Context, key translate.Key) (translate.Object, error) {
	// The client refuses to send such a name, which would look like an outage and stay pending.
	if len(validation.IsDNS1123Label(key.Namespace))+len(validation.IsDNS1123Subdomain(key.Name)) > 0 {
		return nil, translate.ErrNotFound
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()

	// Asked even if the watch has not seen the object, which may have been applied along with what refers to it.
	if key.Kind == translate.Secret {
		secret, err := f.options.Client.CoreV1().Secrets(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
		if err != nil {
			return nil, notFoundOr(err)
		}
		return &corev1.Secret{ObjectMeta: identity(secret), Type: secret.Type, Data: secret.Data}, nil
	}
	configMap, err := f.options.Client.CoreV1().ConfigMaps(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return nil, notFoundOr(err)
	}
	return &corev1.ConfigMap{ObjectMeta: identity(configMap), Data: configMap.Data}, nil
}

func notFoundOr(err error) error {
	if apierrors.IsNotFound(err) {
		return translate.ErrNotFound
	}
	return err
}
