package feed

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	"lintel.dev/lintel/pkg/internal/translate"
)

var (
	secrets   = corev1.SchemeGroupVersion.WithResource("secrets")
	secretKey = translate.Key{Kind: translate.Secret, Namespace: "shop", Name: "tls"}
	forbidden = apierrors.NewForbidden(secrets.GroupResource(), "", errors.New("no Role"))
)

// fixture is a Fetcher on fake clients, under synctest's clock.
type fixture struct {
	*Fetcher
	t        *testing.T
	client   *fake.Clientset
	metadata *metadatafake.FakeMetadataClient
	queue    *Queue
	// getError, if set, is the answer to every get.
	getError atomic.Pointer[apierrors.StatusError]
	// watch is the latest of Secrets.
	watch atomic.Pointer[watch.RaceFreeFakeWatcher]
}

func start(t *testing.T, mayList bool, options FetchOptions) *fixture {
	t.Helper()
	scheme := metadatafake.NewTestScheme()
	if err := metav1.AddMetaToScheme(scheme); err != nil {
		t.Fatal(err)
	}
	f := &fixture{t: t, client: fake.NewSimpleClientset(), metadata: metadatafake.NewSimpleMetadataClient(scheme), queue: NewQueue()}
	f.metadata.PrependReactor("list", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return !mayList, nil, forbidden })
	f.metadata.PrependWatchReactor("secrets", func(action clienttesting.Action) (bool, watch.Interface, error) {
		opened, err := f.metadata.Tracker().Watch(secrets, action.GetNamespace())
		f.watch.Store(opened.(*watch.RaceFreeFakeWatcher))
		return true, opened, err
	})
	f.client.PrependReactor("get", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		err := f.getError.Load()
		return err != nil, nil, err
	})
	options.Client, options.Metadata, options.Report = f.client, f.metadata, f.queue.Add

	var err error
	if f.Fetcher, err = NewFetcher(withReadyServer(t.Context()), options); err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() { _ = f.Run(t.Context()) })
	t.Cleanup(running.Wait)
	time.Sleep(time.Second)
	return f
}

// write stores a Secret whose data is its version, or deletes it if that is empty.
func (f *fixture) write(name, version string) {
	f.t.Helper()
	meta := metav1.ObjectMeta{
		Namespace: "shop", Name: name, ResourceVersion: version,
		Annotations: map[string]string{corev1.LastAppliedConfigAnnotation: "a copy of the key"},
	}
	// The object first, as it is what the watch's event leads to.
	f.store(f.client.Tracker(), &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"key": []byte(version)}}, meta)
	f.store(f.metadata.Tracker(), &metav1.PartialObjectMetadata{ObjectMeta: meta}, meta)
}

func (f *fixture) store(tracker clienttesting.ObjectTracker, object runtime.Object, meta metav1.ObjectMeta) {
	f.t.Helper()
	var err error
	if meta.ResourceVersion == "" {
		err = tracker.Delete(secrets, meta.Namespace, meta.Name)
	} else if err = tracker.Update(secrets, object, meta.Namespace); apierrors.IsNotFound(err) {
		err = tracker.Create(secrets, object, meta.Namespace)
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

// expect checks what was reported within the time given: the data, an error's text, or "" for nothing.
func (f *fixture) expect(within time.Duration, want string) {
	f.t.Helper()
	time.Sleep(within)
	synctest.Wait()
	var reports []string
	for _, change := range f.queue.Take().Changes {
		if change.Err != nil {
			reports = append(reports, change.Err.Error())
			continue
		}
		reports = append(reports, string(change.Object.(*corev1.Secret).Data["key"]))
		if len(change.Object.GetAnnotations()) > 0 {
			f.t.Error("A fetched Secret kept its annotations")
		}
	}
	if got := strings.Join(reports, ", "); got != want {
		f.t.Fatalf("Reported %q, want %q", got, want)
	}
}

func TestFollowsOnlyWhatIsWanted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, true, FetchOptions{})
		f.write("unrelated", "1")
		f.Want(secretKey)
		f.expect(0, "not found")
		f.write("tls", "2")
		f.expect(0, "2")
		f.write("tls", "3")
		f.expect(0, "3")
		f.write("tls", "")
		f.expect(0, "not found")
		f.expect(time.Hour, "")
		f.Release(secretKey)
		f.write("tls", "4")
		f.expect(time.Hour, "")

		if got := len(f.client.Actions()); got != 4 {
			t.Errorf("%d requests, want one for each of 4 versions: %v", got, f.client.Actions())
		}
	})
}

func TestCatchesUpAfterAGapInTheWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, true, FetchOptions{})
		f.write("tls", "1")
		f.Want(secretKey)
		f.expect(0, "1")

		for _, version := range []string{"2", ""} {
			// Only the object changes, so the watch has no event.
			meta := metav1.ObjectMeta{Namespace: "shop", Name: "tls", ResourceVersion: version}
			f.store(f.client.Tracker(), &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"key": []byte(version)}}, meta)
			f.expect(time.Minute, "")
			f.watch.Load().Error(&apierrors.NewResourceExpired("too old").ErrStatus)
			f.expect(time.Minute, cmp.Or(version, "not found"))
		}
	})
}

func TestPollsWhatItMayNotWatch(t *testing.T) {
	for name, tc := range map[string]struct {
		mayList   bool
		namespace string
	}{
		"no right to list":              {},
		"outside the watched namespace": {mayList: true, namespace: "other"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := start(t, tc.mayList, FetchOptions{Namespace: tc.namespace})
				f.write("tls", "1")
				f.Want(secretKey)
				f.expect(0, "1")
				f.expect(3*PollInterval, "")
				f.write("tls", "2")
				f.expect(PollInterval, "2")
			})
		})
	}
}

func TestFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, true, FetchOptions{})
		f.write("tls", "1")

		f.getError.Store(apierrors.NewServiceUnavailable("restarting"))
		f.Want(secretKey)
		f.expect(time.Minute, "")

		f.getError.Store(forbidden)
		f.expect(PollInterval, "") // One refusal, as from a server that is back a moment ago, settles nothing.
		f.expect(PollInterval, errForbidden.Error())
		f.expect(time.Minute, "")

		f.getError.Store(nil)
		f.expect(PollInterval, "1")

		// An API server that has just started may refuse for a moment. The certificate must stay.
		f.getError.Store(forbidden)
		f.write("tls", "2")
		f.expect(time.Minute, "")
		f.getError.Store(nil)
		f.expect(PollInterval, "2")
	})
}

func TestAnImpossibleNameIsNotFound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := start(t, true, FetchOptions{})
		f.getError.Store(apierrors.NewBadRequest("never sent"))
		f.Want(translate.Key{Kind: translate.Secret, Namespace: "shop", Name: "../a/b"})
		f.expect(0, "not found")
	})
}

func TestAmendIsTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts atomic.Int64
		f := start(t, true, FetchOptions{Amend: func(_ context.Context, secret *corev1.Secret) error {
			if attempts.Add(1) == 1 {
				return errors.New("the issuer is away")
			}
			secret.Data["key"] = []byte("amended")
			return nil
		}})
		f.write("tls", "1")
		synctest.Wait()
		f.Want(secretKey)
		f.expect(0, "1")
		f.expect(amendRetry, "amended")
		f.expect(time.Hour, "")
	})
}
