package flags

import (
	"io"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

func parse(args string) (*Config, *pflag.FlagSet, error) {
	config, fs := Defaults(), pflag.NewFlagSet("", pflag.ContinueOnError)
	fs.SetOutput(io.Discard)
	config.Register(fs)
	if err := fs.Parse(strings.Fields(args)); err != nil {
		return nil, nil, err
	}
	return config, fs, config.Complete()
}

func TestFlagsReachTheirFields(t *testing.T) {
	got, _, err := parse(`--controller-class=example.com/edge --ingress-class edge --ingress-class-by-name --watch-ingress-without-class
		--gateway-controller-name=example.com/gateway --watch-namespace=shop --configmap=a/settings --tcp-services-configmap=a/tcp --udp-services-configmap=a/udp
		--default-backend-service=a/fallback --default-ssl-certificate=a/tls --annotations-prefix=example.com
		--enable-ssl-chain-completion --enable-ssl-passthrough --enable-topology-aware-routing --maxmind-edition-ids=GeoIP2-ISP --geoip-directory=geo
		--host-ownership=namespace --allow-local-targets --enable-annotation-validation=false --deep-inspect=false
		--disable-catch-all --disable-svc-external-name --address=::1 --http-port=1 --https-port=2 --healthz-host=localhost
		--healthz-port=3 --health-check-path=/up --kubeconfig=k --apiserver-host=https://api --certificate-authority=ca
		--update-status=false --publish-service-udp=a/dns --publish-status-address=192.0.2.1,lb.test
		--report-node-internal-ip-address --status-update-interval=1 --election-id=edge --election-ttl=1m --disable-leader-election
		--disable-sync-events --enable-metrics --metrics-per-undefined-host --report-status-classes --exclude-socket-metrics=a,b
		--time-buckets=1,2 --time-buckets=3 --length-buckets=4 --size-buckets=1e3 --bucket-factor=1.1 --max-buckets=7
		--shutdown-grace-period=8 --post-shutdown-grace-period=9 --profiling=false --profiler-address=::1 --profiler-port=4 -v=5 --version`)
	if err != nil {
		t.Fatal(err)
	}
	named := func(name string) types.NamespacedName { return types.NamespacedName{Namespace: "a", Name: name} }
	want := &Config{
		Translate: translate.Options{
			ControllerClass: "example.com/edge", IngressClass: "edge", IngressClassByName: true, WatchIngressWithoutClass: true,
			GatewayController: "example.com/gateway", WatchNamespace: "shop", HostOwnership: translate.HostsByNamespace,
			ConfigMap: named("settings"), TCPServicesConfigMap: named("tcp"), UDPServicesConfigMap: named("udp"),
			DefaultBackendService: named("fallback"), DefaultSSLCertificate: named("tls"), AnnotationsPrefix: "example.com",
			DisableCatchAll: true, DisableExternalName: true, EnableSSLPassthrough: true, AllowLocalTargets: true, EnableTopologyAwareRouting: true,
			Address: netip.IPv6Loopback(), HTTPPort: 1, HTTPSPort: 2, ReservedPorts: []uint16{3, 4, 10246}, HealthCheckPath: "/up",
			GeoIPEditions: []string{"GeoIP2-ISP"}, GeoIPDirectory: "geo",
			Metrics: translate.Metrics{
				Enabled: true, PerHost: true, PerUndefinedHost: true, StatusClasses: true, Exclude: []string{"a", "b"},
				TimeBuckets: []float64{1, 2, 3}, LengthBuckets: []float64{4}, SizeBuckets: []float64{1000}, BucketFactor: 1.1, MaxBuckets: 7,
			},
		},
		Cluster:        Cluster{Kubeconfig: "k", APIServer: "https://api", CAFile: "ca"},
		Election:       Election{ID: "edge", TTL: time.Minute, Disabled: true},
		Status:         Status{UDPService: named("dns"), Addresses: []string{"192.0.2.1", "lb.test"}, NodeInternalIP: true, Interval: 5 * time.Second},
		CompleteChains: true,
		Process: Process{
			HealthHost: "localhost", HealthPort: 3, ProfilerAddress: netip.IPv6Loopback(), ProfilerPort: 4,
			ShutdownGrace: 8 * time.Second, Linger: 9 * time.Second, Verbosity: 5, Version: true,
		},
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateComparable(netip.Addr{})); diff != "" {
		t.Error(diff)
	}
}

func TestBadFlagsAreRefusedWithTheFix(t *testing.T) {
	for args, want := range map[string]string{
		"--configmap=settings":                                  "write it as NAMESPACE/NAME",
		"--http-port=70000":                                     "from 1 to 65535",
		"--https-port=80":                                       "are both 80",
		"--healthz-port=443":                                    "also a traffic port",
		"--address=localhost:80":                                "an IP address with no port",
		"--time-buckets=2,1":                                    "greater than the one before",
		"--shutdown-grace-period=5s":                            "whole number of seconds",
		"--host-ownership=team":                                 "choose shared or namespace",
		"--health-check-path=up":                                "must start with a slash",
		"--annotations-prefix=example.com/":                     "with no slash",
		"--publish-service=a/b --publish-status-address=c":      "keep one",
		"--watch-namespace=a --watch-namespace-selector=b=c":    "keep one",
		"--metrics-per-host=false --metrics-per-undefined-host": "needs --metrics-per-host=true",
	} {
		if _, _, err := parse(args); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
}

// `lintel check` passes flags on as text, and help shows defaults that a user may copy.
func TestEveryDefaultCanBeGivenBack(t *testing.T) {
	_, fs, _ := parse("")
	fs.VisitAll(func(flag *pflag.Flag) {
		if err := flag.Value.Set(flag.DefValue); err != nil {
			t.Errorf("--%s=%s: %v", flag.Name, flag.DefValue, err)
		}
		if !strings.Contains(Reference(), "| `--"+flag.Name+"`") {
			t.Errorf("The reference lacks --%s", flag.Name)
		}
	})
}

func TestSupersededFlagsYieldNotes(t *testing.T) {
	_, fs, err := parse("--sync-rate-limit=1 --maxmind-license-key=hush --http-port=1")
	if err != nil {
		t.Fatal(err)
	}
	want := []finding.Finding{
		{Object: Object("maxmind-license-key"), Severity: finding.Warning, Differs: true, Message: geoIP, Fix: "mount the databases there in the proxy's pods"},
		{Object: Object("sync-rate-limit"), Severity: finding.Note, Message: "not needed: " + noReload},
	}
	if diff := cmp.Diff(want, Notes(fs)); diff != "" {
		t.Error(diff)
	}
	if kept := fs.Lookup("maxmind-license-key").Value.String(); kept != "" {
		t.Errorf("The key can reach a log: %q", kept)
	}
}
