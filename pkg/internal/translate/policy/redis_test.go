package policy_test

import (
	"net"
	"os/exec"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/test/await"
)

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

func startRedis(t *testing.T, address string) (stop func()) {
	if _, err := exec.LookPath("redis-server"); err != nil {
		t.Skip("this test needs redis-server on the PATH")
	}
	host, port, _ := net.SplitHostPort(address)
	server := exec.Command("redis-server", "--bind", host, "--port", port, "--save", "", "--dir", t.TempDir(), "--requirepass", "oolong")
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	stop = func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	t.Cleanup(stop)
	await.Until(t, "Redis to listen", func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			err = conn.Close()
		}
		return err
	})
	return stop
}

func limitThrough(s *ingresstest.Site, address, onFailure string) {
	s.Secret("redis", Values{"password": "oolong"})
	attach(s, "limit", onRoute, `rateLimit: {limits: [{requests: 4, per: 1h}, {requests: 2, per: 1h, header: X-Team}],
  redis: {address: %q, secretRef: {name: redis}, timeout: 20s, onFailure: %s}}`, address, onFailure)
}

func TestTwoProxiesShareOneLimit(t *testing.T) {
	address := freeAddress(t)
	stop := startRedis(t, address)
	proxies := []*ingresstest.Site{newSite(t), newSite(t)}
	for _, s := range proxies {
		limitThrough(s, address, "Deny")
	}
	// The refused third request uses up nothing of the wider limit.
	for i, c := range []struct {
		team   string
		status int
	}{{"a", 200}, {"a", 200}, {"a", 429}, {"b", 200}, {"c", 200}, {"d", 429}} {
		proxies[i%2].WantStatus(c.status, "http://shop.test/", "X-Team: "+c.team)
	}
	stop()
	proxies[0].WantStatus(503, "http://shop.test/")
	startRedis(t, address)
	awaitStatus(t, proxies[0], 200, "http://shop.test/")
}

func TestWhileRedisIsDown(t *testing.T) {
	address := freeAddress(t)
	for mode, statuses := range map[string][]int{"Local": {200, 200, 429}, "Allow": {200, 200, 200}, "Deny": {503, 503, 503}} {
		s := newSite(t)
		limitThrough(s, address, mode)
		for _, status := range statuses {
			s.WantStatus(status, "http://shop.test/")
		}
	}
}

func TestTenantMayNotNameALocalRedis(t *testing.T) {
	address := freeAddress(t)
	startRedis(t, address)
	s := newSite(t, func(o *translate.Options) { o.AllowLocalTargets = false })
	limitThrough(s, address, "Deny")
	s.WantStatus(503, "http://shop.test/")
}
