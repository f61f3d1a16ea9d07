package translate

import (
	"net/netip"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/filter/metrics"
)

// Options are the flags that bear on translation. Start from DefaultOptions.
// A name left empty means that there is no such object.
type Options struct {
	// ControllerClass is the spec.controller of our IngressClasses.
	ControllerClass string
	// IngressClass is our value of the kubernetes.io/ingress.class annotation.
	IngressClass string
	// IngressClassByName also accepts the IngressClass called IngressClass, whatever its controller.
	IngressClassByName bool
	// AssumeIngressClass accepts the class called IngressClass while no such
	// object exists, as in a folder of manifests.
	AssumeIngressClass bool
	// IngressClassesUnreadable leaves the decision to the annotation, and to IngressClassByName.
	IngressClassesUnreadable bool
	// WatchIngressWithoutClass also serves Ingresses that name no class.
	WatchIngressWithoutClass bool
	// WatchNamespace, if set, is the only namespace whose Ingresses are served.
	WatchNamespace string
	// NamespaceSelector, if set, limits Ingresses to the namespaces that it matches.
	NamespaceSelector labels.Selector
	HostOwnership     HostOwnership

	// GatewayController is the spec.controllerName of our GatewayClasses.
	GatewayController string
	// AssumeGatewayClass, if set, names a class that is ours while no such object exists.
	AssumeGatewayClass string
	// ShareGateways serves every Gateway from the Ingress proxy, as one process
	// must. Ports 80 and 443 are then HTTPPort and HTTPSPort.
	ShareGateways bool

	ConfigMap             types.NamespacedName
	TCPServicesConfigMap  types.NamespacedName
	UDPServicesConfigMap  types.NamespacedName
	DefaultBackendService types.NamespacedName
	DefaultSSLCertificate types.NamespacedName

	AnnotationsPrefix          string
	EnableAnnotationValidation bool
	DeepInspect                bool
	DisableCatchAll            bool
	DisableExternalName        bool
	EnableSSLPassthrough       bool
	// AllowLocalTargets lets a target that a tenant names resolve to a loopback or link-local address.
	AllowLocalTargets bool
	// EnableTopologyAwareRouting prefers the endpoints hinted for the proxy's zone.
	EnableTopologyAwareRouting bool

	// Address is where listeners bind unless the ConfigMap says otherwise. Unset is every address.
	Address   netip.Addr
	HTTPPort  uint16
	HTTPSPort uint16
	// ReservedPorts are the process's other ports, which no TCP or UDP service may take.
	ReservedPorts   []uint16
	HealthCheckPath string
	// HTTP3 serves every HTTPS port over QUIC too.
	HTTP3 bool

	Metrics Metrics
	// GeoIPEditions are the MaxMind databases that the proxy loads.
	GeoIPEditions []string
	// GeoIPDirectory is where the proxy finds them.
	GeoIPDirectory string

	// Admission adds the checks that apply to a submitted object but not to a stored one.
	Admission bool
	// Crowd is the number of routes from which a host is crowded; zero is the default. No result depends on it.
	Crowd int
}

// HostOwnership says who may add routes to a host.
type HostOwnership string

const (
	// HostsShared lets any namespace add routes to any host.
	HostsShared HostOwnership = "shared"
	// HostsByNamespace reserves a host for the namespace of its oldest Ingress.
	HostsByNamespace HostOwnership = "namespace"
)

// Metrics shapes the proxy's request metrics. Empty buckets mean the default ones.
type Metrics struct {
	Enabled          bool
	PerHost          bool
	PerUndefinedHost bool
	StatusClasses    bool
	// Exclude names the request families to leave out.
	Exclude       []string
	TimeBuckets   []float64
	LengthBuckets []float64
	SizeBuckets   []float64
	BucketFactor  float64
	MaxBuckets    uint32
}

// MetricsExport returns how the proxy is to export request metrics, or nil if it is not to.
func (o *Options) MetricsExport() *metrics.Export {
	m := o.Metrics
	if !m.Enabled {
		return nil
	}
	return &metrics.Export{
		Class: o.ControllerClass, PerHost: m.PerHost, PerUndefinedHost: m.PerUndefinedHost,
		StatusClasses: m.StatusClasses, Exclude: m.Exclude,
		TimeBuckets: m.TimeBuckets, LengthBuckets: m.LengthBuckets, SizeBuckets: m.SizeBuckets,
		BucketFactor: m.BucketFactor, MaxBuckets: m.MaxBuckets,
	}
}

// DefaultOptions returns the defaults of ingress-nginx's flags.
func DefaultOptions() Options {
	return Options{
		ControllerClass:            "k8s.io/ingress-nginx",
		IngressClass:               "nginx",
		GatewayController:          "lintel.dev/gateway-controller",
		HostOwnership:              HostsShared,
		AnnotationsPrefix:          DefaultAnnotationsPrefix,
		EnableAnnotationValidation: true,
		DeepInspect:                true,
		HTTPPort:                   80,
		HTTPSPort:                  443,
		HealthCheckPath:            "/healthz",
		Metrics:                    Metrics{PerHost: true, MaxBuckets: 100},
		GeoIPEditions:              []string{"GeoLite2-City", "GeoLite2-ASN"},
		GeoIPDirectory:             "/etc/ingress-controller/geoip",
	}
}

// DefaultAnnotationsPrefix precedes the slash in ingress-nginx's annotations.
const DefaultAnnotationsPrefix = "nginx.ingress.kubernetes.io"
