package delivery_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/delivery/identity"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/provision"
)

// gateway returns a Gateway's private key, and the setup of one of its proxies.
func gateway(namespace, name string) (model.Entry, setup) {
	group := provision.Group(types.NamespacedName{Namespace: namespace, Name: name})
	return model.Encode(&model.Secret{Group: group, Name: "tls", PrivateKey: model.Sensitive("key of " + group)}),
		setup{claims: deliverytest.Claims{Namespace: namespace, Account: provision.Name(name), Pod: "proxy", Node: "gateway-node"}}
}

func reportOf(t *testing.T, holdings ...wire.Holding) string {
	report, err := json.Marshal(wire.Report{
		Status: wire.Status{Build: wire.Build{Encoding: model.Version}, Configured: true}, Inventory: true, Want: 1, Holdings: holdings,
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(report)
}

func TestAProxyGetsOnlyItsOwnGatewaysKeys(t *testing.T) {
	t.Parallel()
	ingress := backend("web", "")
	edge, edgeProxy := gateway("shop", "edge")
	sibling, siblingProxy := gateway("shop", "internal")
	namesake, namesakeProxy := gateway("bank", "edge")
	cluster, replica := startSynced(t, ingress, edge, sibling, namesake)

	startProxy(t, cluster, pod("a"), replica.Address).awaitServing(t, ingress)
	startProxy(t, cluster, edgeProxy, replica.Address).awaitServing(t, edge)
	startProxy(t, cluster, siblingProxy, replica.Address).awaitServing(t, sibling)
	startProxy(t, cluster, namesakeProxy, replica.Address).awaitServing(t, namesake)
	awaitEqual(t, "four proxies, though three have one name", 4, func() int { return replica.Overview().Totals.ProxiesInSync })
	if nodes := fmt.Sprint(replica.Nodes()); nodes != "[a-node]" {
		t.Errorf("Nodes() = %s, want those of the Ingress proxies alone", nodes)
	}

	_, stranger := gateway("elsewhere", "edge")
	startProxy(t, cluster, stranger, replica.Address).awaitUnready(t, "is not a proxy's ServiceAccount")
}

func TestClaimingAnothersKeyNeitherFetchesNorRejectsIt(t *testing.T) {
	t.Parallel()
	ours, ourProxy := gateway("shop", "edge")
	theirs, theirProxy := gateway("bank", "edge")
	cluster, replica := startSynced(t, ours, theirs)
	startProxy(t, cluster, theirProxy, replica.Address)
	awaitServed(t, replica, theirs.Key)

	outdated := wire.Holding{Key: theirs.Key, Hash: "old", Rejections: []model.Rejection{{Key: theirs.Key, Reason: "forged"}}}
	update, err := literalProxy(t, cluster, ourProxy.claims, replica.Address, reportOf(t, outdated), `"update"`)
	if err != nil || !strings.Contains(update, string(ours.Body)) || strings.Contains(update, string(theirs.Body)) {
		t.Errorf("The update should have its own key alone: %s, %v", update, err)
	}
	if verdict := replica.Verdict(theirs.Key); !verdict.Served || verdict.Rejections != nil {
		t.Errorf("The other Gateway's verdict became %+v", verdict)
	}
}

func TestAGatewaysProxyCannotFillTheController(t *testing.T) {
	t.Parallel()
	key, proxy := gateway("shop", "edge")
	cluster, replica := startSynced(t, key)
	var holdings []wire.Holding
	for i := range 40_000 {
		holdings = append(holdings, wire.Holding{Key: model.Key{Name: fmt.Sprint(i)}, Hash: "1"})
	}
	if _, err := literalProxy(t, cluster, proxy.claims, replica.Address, reportOf(t, holdings...), "{"); status.Code(err) != codes.ResourceExhausted {
		t.Errorf("Got %v, want ResourceExhausted", err)
	}
}

func TestAProxysStatusIsBounded(t *testing.T) {
	t.Parallel()
	key, proxy := gateway("shop", "edge")
	cluster, replica := startSynced(t, key)
	report := fmt.Sprintf(`{"inventory":true,"status":{"build":{"encoding":%d},"unready":%q}}`, model.Version, strings.Repeat("x", 100<<10))
	if _, err := literalProxy(t, cluster, proxy.claims, replica.Address, report, "{"); status.Code(err) != codes.ResourceExhausted {
		t.Errorf("Got %v, want ResourceExhausted", err)
	}
}

func TestReadinessIsByGateway(t *testing.T) {
	t.Parallel()
	ours, ourProxy := gateway("shop", "edge")
	theirs, theirProxy := gateway("bank", "edge")
	cluster := deliverytest.NewCluster(t)
	replica := cluster.Start(t, "replica")
	account := identity.Account{Namespace: "bank", Name: theirProxy.claims.Account}
	replica.Expect(account, []string{"proxy", "unreachable"})
	p := startProxy(t, cluster, ourProxy, replica.Address)
	p.awaitUnready(t, "does not know the cluster's Gateways yet")

	replica.Apply(snapshot(ours, theirs))
	startProxy(t, cluster, theirProxy, replica.Address)
	awaitServed(t, replica, ours.Key)
	awaitEqual(t, "both proxies", 2, func() int { return replica.Overview().Totals.ProxiesInSync })
	if replica.Verdict(theirs.Key).Served {
		t.Error("Served, though one of its Gateway's pods has no stream")
	}
	replica.Expect(account, []string{"proxy"})
	awaitServed(t, replica, theirs.Key)

	replica.Apply(model.Delta{Delete: []model.Key{ours.Key}})
	p.awaitServing(t)
	startProxy(t, cluster, ourProxy, replica.Address).awaitUnready(t, "is not a proxy's ServiceAccount")
}
