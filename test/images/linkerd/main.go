// Command linkerd stands in for Linkerd on the test node, which cannot run the
// real one. Its first argument names the part that it plays. It is exact in what
// rotation depends on: the formats, and when each part reads its certificates.
//
//	identity   the bundle at start; the issuer live, if it chains to that bundle
//	injector   the bundle at each admission; its own certificate live
//	validator  its own certificate live
//	proxy      the bundle at start, from its environment; its leaf at each renewal
//	app        no part of Linkerd: it calls a peer through its proxy, and logs each outcome
//
// Nothing redirects a pod's traffic. So a Service targets the proxy's inbound
// port, an application calls the outbound one, and a Service's pods run under
// the ServiceAccount of the same name.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	appPort      = "8080"
	outboundPort = "4140"
	inboundPort  = "4143"
	adminPort    = "4191"

	bundleFile = "/var/run/linkerd/identity/trust-roots/ca-bundle.crt"

	// patience is for a loaded machine. A wrong certificate fails a call at once.
	patience = 20 * time.Second
	poll     = 200 * time.Millisecond
)

func main() {
	parts := map[string]func(context.Context, *flag.FlagSet, []string) error{
		"identity": runIdentity, "injector": runInjector, "validator": runValidator, "proxy": runProxy, "app": runApp,
	}
	if len(os.Args) < 2 || parts[os.Args[1]] == nil {
		log.Fatal("The first argument must be identity, injector, validator, proxy or app")
	}
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err := parts[os.Args[1]](ctx, flag.NewFlagSet(os.Args[1], flag.ExitOnError), os.Args[2:])
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// serve runs a server until ctx has ended and drained has returned, and then finishes its open requests.
func serve(ctx context.Context, server *http.Server, drained func()) error {
	// Each call then has a handshake of its own, so no old connection hides a wrong certificate.
	server.SetKeepAlivesEnabled(false)
	failed := make(chan error, 1)
	go func() {
		if server.TLSConfig != nil {
			failed <- server.ListenAndServeTLS("", "")
		} else {
			failed <- server.ListenAndServe()
		}
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drained()
	return server.Shutdown(context.WithoutCancel(ctx))
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

func identityOf(serviceAccount, namespace string) string {
	return serviceAccount + "." + namespace + ".serviceaccount.identity.linkerd.cluster.local"
}
