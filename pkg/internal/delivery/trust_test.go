package delivery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/delivery/streamcert"
)

func TestOnlyAProxyIsFed(t *testing.T) {
	t.Parallel()
	cluster, replica := startSynced(t, backend("web", ""))
	for name, test := range map[string]struct{ token, reason string }{
		"no token":        {"", "no token was shown"},
		"wrong audience":  {cluster.Token(t, deliverytest.Claims{Audience: "https://kubernetes.default.svc"}), "audience"},
		"another account": {cluster.Token(t, deliverytest.Claims{Account: "default"}), "is not a proxy's ServiceAccount"},
		"another cluster": {deliverytest.NewCluster(t).Token(t, deliverytest.Claims{}), "not signed by this cluster"},
	} {
		t.Run(name, func(t *testing.T) {
			p := startProxy(t, cluster, setup{tokenFile: tokenFile(t, test.token)}, replica.Address)
			p.awaitUnready(t, test.reason)
			if len(p.history()) > 0 || replica.Overview().Totals.Proxies > 0 {
				t.Error("The refused proxy was fed or listed")
			}
			if logs := fmt.Sprint(replica.Logs.All(), p.logs.All()); test.token != "" && strings.Contains(logs, test.token) {
				t.Error("The token was logged")
			}
		})
	}
}

func TestAStreamLastsAsLongAsItsTokenIsRenewed(t *testing.T) {
	t.Parallel()
	entry := backend("web", "")
	cluster, replica := startSynced(t, entry)
	expiry := time.Now().Add(8 * time.Second)
	renewing := startProxy(t, cluster, setup{claims: deliverytest.Claims{Pod: "renewing", Expiry: expiry}}, replica.Address)
	lapsing := startProxy(t, cluster, setup{claims: deliverytest.Claims{Pod: "lapsing", Expiry: expiry}}, replica.Address)
	renewing.awaitServing(t, entry)
	lapsing.awaitServing(t, entry)
	deliverytest.WriteFile(t, renewing.tokenFile, []byte(cluster.Token(t, deliverytest.Claims{Pod: "renewing"})))

	awaitEqual(t, "the lapsed stream to end", "", func() string { return describe(replica, "lapsing").Name })
	changed := backend("web", "new")
	replica.Apply(put(changed))
	renewing.awaitServing(t, changed)
	lapsing.awaitServing(t, entry)
	if got := renewing.logs.FilterMessage("Connected to a controller").Len(); got != 1 {
		t.Errorf("The renewing proxy connected %d times, want 1", got)
	}

	deliverytest.WriteFile(t, lapsing.tokenFile, []byte(cluster.Token(t, deliverytest.Claims{Pod: "lapsing"})))
	lapsing.awaitServing(t, changed)
}

func TestARenewalIsCheckedLikeAFirstToken(t *testing.T) {
	t.Parallel()
	cluster, replica := startSynced(t)
	p := startProxy(t, cluster, pod("a"), replica.Address)
	awaitEqual(t, "the stream", "a", func() string { return describe(replica, "a").Name })
	deliverytest.WriteFile(t, p.tokenFile, []byte(cluster.Token(t, deliverytest.Claims{Pod: "a", Account: "default"})))
	awaitEqual(t, "the stream to end", "", func() string { return describe(replica, "a").Name })
}

func TestAProxyTrustsOnlyItsBundle(t *testing.T) {
	t.Parallel()
	entry := backend("web", "")
	cluster, replica := startSynced(t, entry)
	replaced := deliverytest.NewCluster(t).Certificates()
	cluster.SetCertificates(replaced)
	p := startProxy(t, cluster, pod("a"), replica.Address)
	p.awaitUnready(t, "certificate signed by unknown authority")

	deliverytest.WriteFile(t, cluster.CAFile, replaced.Bundle())
	p.awaitServing(t, entry)
}

func TestABundleFromBeforeARotationStillWorks(t *testing.T) {
	t.Parallel()
	cluster, replica := startSynced(t)
	before := cluster.Certificates()
	after, _, err := streamcert.Advance(before, before.Bundle(), time.Now().Add(streamcert.Period))
	if err != nil || string(after["tls.crt"]) == string(before["tls.crt"]) {
		t.Fatalf("No rotation: %v", err)
	}
	cluster.SetCertificates(after)
	startProxy(t, cluster, pod("old-bundle"), replica.Address).awaitServing(t)

	cluster.SetCertificates(before)
	deliverytest.WriteFile(t, cluster.CAFile, after.Bundle())
	startProxy(t, cluster, pod("old-replica"), replica.Address).awaitServing(t)
}
