//go:build linux && suite

package faults

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/test/await"
	"lintel.dev/lintel/test/traffic"
)

const changesPerSecond = 50

// object is something in the cluster that goes through numbered versions.
type object struct {
	name    string
	version int
	write   func(ctx context.Context, version int) error
	// served returns nil if the proxy has that version.
	served func(ctx context.Context, version int) error
}

// change uses up no number unless it succeeds. One that failed may have been stored, and is written again.
func (o *object) change(ctx context.Context) error {
	err := o.write(ctx, o.version+1)
	if err == nil {
		o.version++
	}
	return err
}

// churn changes objects at random until ctx ends. Changes are lost while the API server is behind, or away:
// one that is starting would take them, and on a busy machine never get ready.
func (i *installation) churn(ctx context.Context, t *testing.T, objects []*object) {
	var made atomic.Int64
	var writers sync.WaitGroup
	queues := make([]chan struct{}, len(objects))
	for n, o := range objects {
		queues[n] = make(chan struct{}, 8)
		writers.Go(func() {
			for range queues[n] {
				// A write that was given up could still land, after a later one.
				if o.change(context.WithoutCancel(ctx)) == nil {
					made.Add(1)
				}
			}
		})
	}
	dice, start, offered := random(2), time.Now(), 0
	for tick := 0; ctx.Err() == nil; tick++ {
		time.Sleep(time.Until(start.Add(time.Duration(tick) * time.Second / changesPerSecond)))
		queue := queues[dice.IntN(len(queues))]
		if i.outage.Load() {
			continue
		}
		offered++
		select {
		case queue <- struct{}{}:
		default:
		}
	}
	for _, queue := range queues {
		close(queue)
	}
	writers.Wait()
	t.Logf("In %.0f s the API server was up for %d s, and took %d of %d changes", time.Since(start).Seconds(), offered/changesPerSecond, made.Load(), offered)
	// A busy machine may take few, but load that met no change has shown nothing.
	if made.Load() < int64(len(objects)) {
		t.Error("That is too few")
	}
}

// settle changes everything once more, and waits until the proxy has it all.
func settle(t *testing.T, objects []*object) {
	t.Helper()
	for _, o := range objects {
		await.Until(t, "a change to "+o.name, func() error { return o.change(t.Context()) })
	}
	for _, o := range objects {
		await.Until(t, fmt.Sprint("version ", o.version, " of ", o.name), func() error { return o.served(t.Context(), o.version) })
	}
}

type writer[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

func put[T any](ctx context.Context, client writer[T], value T) error {
	_, err := client.Update(ctx, value, metav1.UpdateOptions{})
	if apierrors.IsNotFound(err) {
		_, err = client.Create(ctx, value, metav1.CreateOptions{})
	}
	return err
}

func (a *app) objects() []*object {
	return []*object{a.endpoints(0), a.endpoints(1), a.certificate(), a.route(a.name, "HTTP"), a.route("grpc."+a.name, "GRPC"), a.neighbour()}
}

// route sends version N to Service N%2, and tells the backend N in the Host header.
func (a *app) route(name, protocol string) *object {
	return &object{
		name: "Ingress " + name,
		write: func(ctx context.Context, version int) error {
			made := ingress(name, name+".test", "/", a.services[version%2].name, values{"backend-protocol": protocol, "upstream-vhost": fmt.Sprint("v", version)})
			made.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{name + ".test"}, SecretName: a.name}}
			return put(ctx, a.Client.NetworkingV1().Ingresses("default"), made)
		},
		served: func(ctx context.Context, version int) error {
			got, err := a.ask(ctx, "https://"+name+".test/")
			if err == nil && got.route != version {
				err = fmt.Errorf("it has %d", got.route)
			}
			return err
		},
	}
}

// endpoints gives version N the pods from N on, so that each change retires one and adds one never seen.
func (a *app) endpoints(n int) *object {
	s := a.services[n]
	return &object{
		name: "EndpointSlice " + s.name,
		write: func(ctx context.Context, version int) error {
			slice := &discoveryv1.EndpointSlice{
				ObjectMeta:  metav1.ObjectMeta{Name: s.name, Labels: values{discoveryv1.LabelServiceName: s.name}},
				AddressType: discoveryv1.AddressTypeIPv4, Ports: []discoveryv1.EndpointPort{{Name: new(""), Port: new(int32(s.port))}},
			}
			for pod := version; pod < version+podsPerService; pod++ {
				slice.Endpoints = append(slice.Endpoints, discoveryv1.Endpoint{Addresses: []string{a.podAddress(pod).String()}})
			}
			return put(ctx, a.Client.DiscoveryV1().EndpointSlices("default"), slice)
		},
		served: func(ctx context.Context, version int) error {
			for range podsPerService {
				if got, err := a.ask(ctx, "http://"+s.name+".test/"); err != nil || got.pod < version {
					return errors.Join(fmt.Errorf("pod %d answers", got.pod), err)
				}
			}
			return nil
		},
	}
}

func (a *app) certificate() *object {
	var last traffic.Certificate
	return &object{
		name: "Secret " + a.name,
		write: func(ctx context.Context, _ int) error {
			last = a.authority.Issue(a.t, a.name+".test", "grpc."+a.name+".test")
			return put(ctx, a.Client.CoreV1().Secrets("default"), &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Name: a.name}, Type: corev1.SecretTypeTLS,
				Data: map[string][]byte{corev1.TLSCertKey: last.CertPEM, corev1.TLSPrivateKeyKey: last.KeyPEM},
			})
		},
		served: func(ctx context.Context, _ int) error {
			answer, err := a.proxy.Get(ctx, "https://"+a.name+".test/", nil)
			if err == nil && !answer.Certificate.Equal(last.Certificate) {
				err = errors.New("an older one is shown")
			}
			return err
		},
	}
}

// neighbour comes and goes on the app's host, with a path that leads nowhere.
func (a *app) neighbour() *object {
	name, ingresses := a.name+"-neighbour", a.Client.NetworkingV1().Ingresses("default")
	return &object{
		name: "Ingress " + name,
		write: func(ctx context.Context, version int) error {
			if version%2 == 1 {
				return put(ctx, ingresses, ingress(name, a.name+".test", "/neighbour", fmt.Sprint("missing-", version), nil))
			}
			if err := ingresses.Delete(ctx, name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
				return err
			}
			return nil
		},
		served: func(ctx context.Context, version int) error {
			return a.proxy.Expect(ctx, "http://"+a.name+".test/neighbour", [...]int{http.StatusOK, http.StatusServiceUnavailable}[version%2])
		},
	}
}
