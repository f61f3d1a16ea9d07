package flags

import "github.com/spf13/pflag"

// Section is a group of related flags, as help and the reference page show them.
type Section struct {
	Title    string
	Concerns Concern
	Flags    *pflag.FlagSet
}

// Concern is what a section's flags bear on, and so which commands have a use for them.
type Concern int

// The concerns.
const (
	Routing Concern = iota
	Running
	APIServer
	Nothing
)

// Sections returns every flag, bound to c.
func (c *Config) Sections() []Section {
	section := func(title string, concerns Concern, declare func(*pflag.FlagSet)) Section {
		fs := pflag.NewFlagSet(title, pflag.ContinueOnError)
		fs.SortFlags = false
		declare(fs)
		return Section{title, concerns, fs}
	}
	return []Section{
		section("Listeners", Running, c.declareListeners),
		section("What is served", Routing, c.declareScope),
		section("Settings and defaults", Routing, c.declareSettings),
		section("Limits on tenants", Routing, c.declareTenancy),
		section("Cluster access", APIServer, c.declareCluster),
		section("Status and events", APIServer, c.declareStatus),
		section("Metrics", Running, c.declareMetrics),
		section("Process", Running, c.declareProcess),
		section("Accepted, but not needed", Nothing, declareSuperseded),
	}
}

func (c *Config) declareScope(fs *pflag.FlagSet) {
	t := &c.Translate
	bindString(fs, &t.ControllerClass, "controller-class", "Serve the IngressClasses that have this spec.controller.")
	bindString(fs, &t.IngressClass, "ingress-class", "Serve the Ingresses whose kubernetes.io/ingress.class annotation has this value.")
	bindBool(fs, &t.IngressClassByName, "ingress-class-by-name", "Also serve the IngressClass named by --ingress-class, whatever its controller.")
	bindBool(fs, &t.WatchIngressWithoutClass, "watch-ingress-without-class", "Also serve Ingresses that name no class.")
	bindString(fs, &t.GatewayController, "gateway-controller-name", "Serve the GatewayClasses that have this spec.controllerName.")
	markOwn(fs, "gateway-controller-name")
	bindString(fs, &t.WatchNamespace, "watch-namespace", "Serve this namespace only.")
	fs.Var(selector{&t.NamespaceSelector}, "watch-namespace-selector", "Serve only the namespaces whose labels match.")
}

func (c *Config) declareSettings(fs *pflag.FlagSet) {
	t := &c.Translate
	fs.Var((*objectName)(&t.ConfigMap), "configmap", "ConfigMap of global settings. Edits apply at once.")
	fs.Var((*objectName)(&t.TCPServicesConfigMap), "tcp-services-configmap", "ConfigMap that maps ports to TCP Services.")
	fs.Var((*objectName)(&t.UDPServicesConfigMap), "udp-services-configmap", "ConfigMap that maps ports to UDP Services.")
	fs.Var((*objectName)(&t.DefaultBackendService), "default-backend-service", "Service for unmatched requests and custom errors, in place of the built-in 404.")
	fs.Var((*objectName)(&t.DefaultSSLCertificate), "default-ssl-certificate", "TLS Secret to show when no other fits, in place of a self-signed certificate.")
	bindBool(fs, &c.CompleteChains, "enable-ssl-chain-completion", "Download the intermediate certificates that a TLS Secret lacks.")
	bindString(fs, &t.AnnotationsPrefix, "annotations-prefix", "What precedes the slash in annotation names.")
	bindBool(fs, &t.EnableSSLPassthrough, "enable-ssl-passthrough", "Honour the ssl-passthrough annotation.")
	bindBool(fs, &t.EnableTopologyAwareRouting, "enable-topology-aware-routing", "Prefer endpoints hinted for the proxy's zone, for Services that ask for it.")
	bindString(fs, &t.GeoIPDirectory, "geoip-directory", "Where the proxy finds its GeoIP databases.")
	markOwn(fs, "geoip-directory")
	fs.Var((*list)(&t.GeoIPEditions), "maxmind-edition-ids", "GeoIP databases to load. They decide which $geoip2_* variables exist.")
}

func (c *Config) declareTenancy(fs *pflag.FlagSet) {
	t := &c.Translate
	fs.Var((*ownership)(&t.HostOwnership), "host-ownership", "With \"namespace\", a host is reserved for the namespace that claimed it first.")
	bindBool(fs, &t.AllowLocalTargets, "allow-local-targets", "Let auth URLs, mirrors and ExternalNames resolve to loopback and link-local addresses.")
	markOwn(fs, "host-ownership", "allow-local-targets")
	bindBool(fs, &t.EnableAnnotationValidation, "enable-annotation-validation", "Hold annotation values to ingress-nginx's patterns. The risk level applies either way.")
	bindBool(fs, &t.DeepInspect, "deep-inspect", "Refuse Ingresses whose hosts or paths look like nginx directives or system paths.")
	bindBool(fs, &t.DisableCatchAll, "disable-catch-all", "Refuse Ingresses that have a spec.defaultBackend.")
	bindBool(fs, &t.DisableExternalName, "disable-svc-external-name", "Answer 503 in place of ExternalName Services.")
}

func (c *Config) declareListeners(fs *pflag.FlagSet) {
	t := &c.Translate
	fs.Var((*address)(&t.Address), "address", "Address that traffic is accepted on. Empty is every address.")
	markOwn(fs, "address")
	fs.Var((*port)(&t.HTTPPort), "http-port", "Port for HTTP.")
	fs.Var((*port)(&t.HTTPSPort), "https-port", "Port for HTTPS.")
	bindString(fs, &c.Process.HealthHost, "healthz-host", "Address for probes and metrics. Empty is every address, or --address in lintel serve.")
	fs.Var((*port)(&c.Process.HealthPort), "healthz-port", "Port for /healthz, /readyz and /metrics.")
	bindString(fs, &t.HealthCheckPath, "health-check-path", "Health path, which the traffic ports also answer for unknown hosts.")
}

func (c *Config) declareCluster(fs *pflag.FlagSet) {
	bindString(fs, &c.Cluster.Kubeconfig, "kubeconfig", "Credentials for running outside the cluster.")
	bindString(fs, &c.Cluster.APIServer, "apiserver-host", "URL of the API server, in place of the one in the kubeconfig or the pod.")
	bindString(fs, &c.Cluster.CAFile, "certificate-authority", "CA file that --apiserver-host is verified against.")
}

func (c *Config) declareStatus(fs *pflag.FlagSet) {
	s := &c.Status
	bindBool(fs, &s.Update, "update-status", "Write addresses to Ingresses. Turn it off to run beside another controller.")
	fs.Var((*objectName)(&s.Service), "publish-service", "Service whose addresses are written. With no publish flag, the proxies' nodes are.")
	fs.Var((*objectName)(&s.UDPService), "publish-service-udp", "A second Service whose addresses are written, where UDP has a balancer of its own.")
	fs.Var((*list)(&s.Addresses), "publish-status-address", "IP addresses or host names to write, in place of a Service's.")
	bindBool(fs, &s.NodeInternalIP, "report-node-internal-ip-address", "Write the nodes' internal addresses in place of their external ones.")
	fs.Var((*seconds)(&s.Interval), "status-update-interval", "Time between full passes over status, 5 at least. A change never waits for one.")
	bindString(fs, &c.Election.ID, "election-id", "Replicas that share this name elect one status writer. The Lease is never ingress-nginx's.")
	fs.DurationVar(&c.Election.TTL, "election-ttl", c.Election.TTL, "How long a silent leader keeps its Lease.")
	bindBool(fs, &c.Election.Disabled, "disable-leader-election", "Take no Lease, and so write no status.")
	bindBool(fs, &c.Events, "events", "Record syncs and findings as Kubernetes events.")
	fs.VarPF(negation{&c.Events}, "disable-sync-events", "", "The same as --events=false.").NoOptDefVal = "true"
	markOwn(fs, "publish-service-udp", "events")
}

func (c *Config) declareMetrics(fs *pflag.FlagSet) {
	m := &c.Translate.Metrics
	bindBool(fs, &m.Enabled, "enable-metrics", "Export the nginx_ingress_controller_* families.")
	bindBool(fs, &m.PerHost, "metrics-per-host", "Label requests by host, and count only hosts that a rule names literally.")
	bindBool(fs, &m.PerUndefinedHost, "metrics-per-undefined-host", "Count other hosts too. Clients then choose the label's values.")
	bindBool(fs, &m.StatusClasses, "report-status-classes", "Label statuses as 2xx, 4xx and so on.")
	fs.Var((*list)(&m.Exclude), "exclude-socket-metrics", "Request families to leave out, with or without their prefix.")
	bindBuckets(fs, &m.TimeBuckets, "time-buckets", "0.005,0.01,0.025,0.05,0.1,0.25,0.5,1,2.5,5,10", "Buckets of the duration histograms, in seconds.")
	bindBuckets(fs, &m.LengthBuckets, "length-buckets", "10,20,30,40,50,60,70,80,90,100", "Buckets of request_size and response_size, in bytes.")
	bindBuckets(fs, &m.SizeBuckets, "size-buckets", "10,100,1e3,1e4,1e5,1e6,1e7", "Buckets of bytes_sent, in bytes.")
	fs.Float64Var(&m.BucketFactor, "bucket-factor", m.BucketFactor, "Above 1, histograms are also native ones that grow by this factor.")
	fs.Uint32Var(&m.MaxBuckets, "max-buckets", m.MaxBuckets, "Most buckets in one native histogram.")
}

func (c *Config) declareProcess(fs *pflag.FlagSet) {
	p := &c.Process
	fs.Var((*seconds)(&p.ShutdownGrace), "shutdown-grace-period", "After SIGTERM, go on serving this long with failing probes before the drain.")
	fs.Var((*seconds)(&p.Linger), "post-shutdown-grace-period", "Stay this long after the drain, so that the last metrics can be scraped.")
	bindBool(fs, &p.Profiling, "profiling", "Serve /debug/pprof/. In a cluster config-observability decides, unless this is given.")
	fs.Var((*address)(&p.ProfilerAddress), "profiler-address", "Address of the Go profiler.")
	fs.Var((*port)(&p.ProfilerPort), "profiler-port", "Port of the Go profiler.")
	fs.IntVarP(&p.Verbosity, "v", "v", p.Verbosity, "Verbosity. From 5 up, debug messages are logged.")
	bindBool(fs, &p.Version, "version", "Print the version and exit.")
}

func bindString(fs *pflag.FlagSet, target *string, name, usage string) {
	fs.StringVar(target, name, *target, usage)
}

func bindBool(fs *pflag.FlagSet, target *bool, name, usage string) {
	fs.BoolVar(target, name, *target, usage)
}

// bindBuckets shows a default that the target leaves empty, as translate.Metrics asks.
func bindBuckets(fs *pflag.FlagSet, target *[]float64, name, shownDefault, usage string) {
	fs.VarPF((*buckets)(target), name, "", usage).DefValue = shownDefault
}

// ownAnnotation marks the flags that ingress-nginx does not have.
const ownAnnotation = "lintel.dev/own"

func markOwn(fs *pflag.FlagSet, names ...string) {
	for _, name := range names {
		fs.Lookup(name).Annotations = map[string][]string{ownAnnotation: nil}
	}
}
