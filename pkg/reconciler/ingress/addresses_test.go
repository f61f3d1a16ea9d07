package ingress

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/fake"

	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/flags"
)

func named(name string) types.NamespacedName {
	return types.NamespacedName{Namespace: namespace, Name: name}
}

func service(name string, kind corev1.ServiceType, externalIPs []string, balancers ...corev1.LoadBalancerIngress) *corev1.Service {
	return &corev1.Service{
		ObjectMeta: meta(name),
		Spec:       corev1.ServiceSpec{Type: kind, ClusterIP: "10.96.0.5", ExternalIPs: externalIPs, ExternalName: "edge.test."},
		Status:     corev1.ServiceStatus{LoadBalancer: corev1.LoadBalancerStatus{Ingress: balancers}},
	}
}

func node(name, internal string, external ...string) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	n.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: internal}, {Type: corev1.NodeHostName, Address: name}}
	for _, ip := range external {
		n.Status.Addresses = append(n.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeExternalIP, Address: ip})
	}
	return n
}

func cluster() *fake.Clientset {
	type balancer = corev1.LoadBalancerIngress
	headless := service("headless", corev1.ServiceTypeClusterIP, nil)
	headless.Spec.ClusterIP = corev1.ClusterIPNone
	return fake.NewSimpleClientset(
		service("balancer", corev1.ServiceTypeLoadBalancer, []string{"192.0.2.2", "192.0.2.1"}, balancer{Hostname: "lb.test"}, balancer{IP: "192.0.2.2"}),
		service("udp", corev1.ServiceTypeLoadBalancer, nil, balancer{IP: "192.0.2.53"}, balancer{IP: "192.0.2.1"}),
		service("pending", corev1.ServiceTypeLoadBalancer, nil),
		service("node-port", corev1.ServiceTypeNodePort, []string{"192.0.2.3"}),
		service("bare-node-port", corev1.ServiceTypeNodePort, nil),
		service("inside", corev1.ServiceTypeClusterIP, []string{"192.0.2.4"}),
		service("alias", corev1.ServiceTypeExternalName, nil),
		headless, node("a", "10.0.0.1", "192.0.2.11"), node("b", "10.0.0.2"),
	)
}

func TestAddresses(t *testing.T) {
	for name, tc := range map[string]struct {
		flags           flags.Status
		nodes           []string
		want, wantError string
	}{
		"a flag":             {flags: flags.Status{Addresses: []string{"lb.test", "2001:db8::1", "lb.test"}}, nodes: []string{"a"}, want: "2001:db8::1,lb.test"},
		"a LoadBalancer":     {flags: flags.Status{Service: named("balancer")}, want: "192.0.2.1,192.0.2.2,lb.test"},
		"one more for UDP":   {flags: flags.Status{Service: named("balancer"), UDPService: named("udp")}, want: "192.0.2.1,192.0.2.2,192.0.2.53,lb.test"},
		"UDP is pending":     {flags: flags.Status{Service: named("inside"), UDPService: named("pending")}, want: "10.96.0.5"},
		"only UDP is ready":  {flags: flags.Status{Service: named("pending"), UDPService: named("udp")}, wantError: "no address yet"},
		"a NodePort":         {flags: flags.Status{Service: named("node-port")}, want: "192.0.2.3"},
		"a bare NodePort":    {flags: flags.Status{Service: named("bare-node-port")}, want: "10.96.0.5"},
		"an ExternalName":    {flags: flags.Status{Service: named("alias")}, want: "edge.test"},
		"a headless Service": {flags: flags.Status{Service: named("headless")}, wantError: "no address yet"},
		"a missing Service":  {flags: flags.Status{Service: named("gone")}, wantError: "shop/gone"},
		"nodes":              {nodes: []string{"b", "a", "a", "deleted"}, want: "10.0.0.2,192.0.2.11"},
		"nodes' own network": {flags: flags.Status{NodeInternalIP: true}, nodes: []string{"a", "b"}, want: "10.0.0.1,10.0.0.2"},
		"no source":          {wantError: "--publish-status-address"},
	} {
		t.Run(name, func(t *testing.T) {
			book := newAddressBook(cluster().CoreV1(), tc.flags, func() []string { return tc.nodes }, quiet)
			_, err := book.refresh(t.Context(), book.readyNodes())
			if got := show(book.current()); got != tc.want || (err == nil) != (tc.wantError == "") || err != nil && !strings.Contains(err.Error(), tc.wantError) {
				t.Errorf("Got %q, %v; want %q, %q", got, err, tc.want, tc.wantError)
			}
		})
	}
}

// follow runs the book, and returns a check of its addresses and of how often it announced a change.
func follow(t *testing.T, book *addressBook, watched string) func(string, int64) {
	var (
		changes atomic.Int64
		running sync.WaitGroup
	)
	running.Go(func() { _ = book.run(t.Context(), watched, func() { changes.Add(1) }) })
	t.Cleanup(running.Wait)
	return func(want string, wantChanges int64) {
		t.Helper()
		synctest.Wait()
		if got := show(book.current()); got != want || changes.Load() != wantChanges {
			t.Fatalf("Got %q after %d changes, want %q after %d", got, changes.Load(), want, wantChanges)
		}
	}
}

func TestAddressesFollowTheService(t *testing.T) {
	for _, watched := range []string{"", "elsewhere"} {
		synctest.Test(t, func(t *testing.T) {
			api := cluster()
			book := newAddressBook(api.CoreV1(), flags.Status{Service: named("inside"), Interval: time.Minute}, nil, quiet)
			expect := follow(t, book, watched)
			expect("10.96.0.5", 1)

			changed := service("inside", corev1.ServiceTypeExternalName, nil)
			if _, err := api.CoreV1().Services(namespace).Update(t.Context(), changed, metav1.UpdateOptions{}); err != nil {
				t.Fatal(err)
			}
			if watched == "" {
				book.serviceHandler().OnUpdate(nil, changed)
			} else {
				time.Sleep(feed.PollInterval)
			}
			expect("edge.test", 2)
			time.Sleep(time.Hour)
			expect("edge.test", 2)
		})
	}
}

func TestAddressesFollowTheProxies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var nodes atomic.Pointer[[]string]
		nodes.Store(&[]string{"a"})
		api := cluster()
		book := newAddressBook(api.CoreV1(), flags.Status{Interval: time.Minute}, func() []string { return *nodes.Load() }, quiet)
		expect := follow(t, book, "")
		expect("192.0.2.11", 1)

		book.proxiesChanged.raise()
		expect("192.0.2.11", 1)
		if got := len(api.Actions()); got != 1 {
			t.Errorf("%d requests; an acknowledgement from the same proxies should cost none", got)
		}
		nodes.Store(&[]string{"b"})
		book.proxiesChanged.raise()
		expect("10.0.0.2", 2)
	})
}
