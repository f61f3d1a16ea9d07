package stream

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"
	corelisters "k8s.io/client-go/listers/core/v1"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	logtesting "knative.dev/pkg/logging/testing"
	"knative.dev/pkg/reconciler"

	"lintel.dev/lintel/pkg/internal/delivery/streamcert"
)

const namespace = "lintel-system"

func secretWith(data streamcert.Data) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: secretName}, Data: data}
}

func bundleWith(bundle []byte) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: bundleName}, Data: map[string]string{bundleKey: string(bundle)}}
}

func writes(client *fake.Clientset) (resources []string) {
	for _, action := range client.Actions() {
		if action.GetVerb() != "get" {
			resources = append(resources, action.GetResource().Resource)
		}
	}
	return resources
}

func indexOf(t *testing.T, objects ...runtime.Object) cache.Indexer {
	indexer := cache.NewIndexer(cache.MetaNamespaceKeyFunc, nil)
	for _, object := range objects {
		if err := indexer.Add(object); err != nil {
			t.Fatal(err)
		}
	}
	return indexer
}

func TestReconcileCertificate(t *testing.T) {
	start := time.Now()
	good, _, err := streamcert.Advance(nil, nil, start)
	if err != nil {
		t.Fatal(err)
	}
	both := []string{"secrets", "configmaps"}

	for name, test := range map[string]struct {
		data             streamcert.Data
		bundle           []byte
		age              time.Duration
		follower, reject bool

		writes        []string
		loaded, fails bool
	}{
		"a new installation":            {writes: both},
		"steady":                        {data: good, bundle: good.Bundle(), loaded: true},
		"the bundle was emptied":        {data: good, writes: []string{"configmaps"}, loaded: true},
		"a rotation is due":             {data: good, bundle: good.Bundle(), age: streamcert.Period, writes: both, loaded: true},
		"a follower loads":              {data: good, age: streamcert.Period, follower: true, loaded: true},
		"a follower makes nothing":      {follower: true},
		"another replica got its write": {reject: true, writes: []string{"secrets"}, fails: true},
	} {
		t.Run(name, func(t *testing.T) {
			secret, bundle := secretWith(test.data), bundleWith(test.bundle)
			client := fake.NewSimpleClientset(secret, bundle)
			client.PrependReactor("update", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) {
				return test.reject, nil, errors.New("conflict")
			})
			r := &certificateReconciler{
				key: types.NamespacedName{Namespace: namespace, Name: secretName}, client: client,
				secrets: corelisters.NewSecretLister(indexOf(t, secret)), bundles: corelisters.NewConfigMapLister(indexOf(t, bundle)),
				synced: func(context.Context) error { return nil }, now: func() time.Time { return start.Add(test.age) },
			}
			if !test.follower {
				_ = r.Promote(reconciler.UniversalBucket(), nil)
			}

			err := r.Reconcile(logtesting.TestContextWithLogger(t), "")
			requeued, _ := controller.IsRequeueKey(err)
			if failed := err != nil && !requeued; failed != test.fails || !failed && requeued == test.follower {
				t.Errorf("Reconcile() = %v", err)
			}
			if got := writes(client); !slices.Equal(got, test.writes) {
				t.Errorf("Wrote %v, want %v", got, test.writes)
			}
			if _, err := r.certificate(); (err == nil) != test.loaded {
				t.Errorf("certificate() = %v, want loaded = %v", err, test.loaded)
			}

			secret, _ = client.CoreV1().Secrets(namespace).Get(t.Context(), secretName, metav1.GetOptions{})
			bundle, _ = client.CoreV1().ConfigMaps(namespace).Get(t.Context(), bundleName, metav1.GetOptions{})
			if !test.follower && !bytes.Equal([]byte(bundle.Data[bundleKey]), streamcert.Data(secret.Data).Bundle()) {
				t.Error("The bundle is not that of the stored certificates")
			}
		})
	}
}
