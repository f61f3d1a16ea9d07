// Package provision describes the proxies that a Gateway has to itself. Translation
// makes a Plan, the Gateway's reconciler carries it out, and the stream admits the result.
package provision

import (
	"crypto/sha256"
	"fmt"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// nameBytes is how much of a Gateway's name is kept, so that its pods' names still fit in 63 bytes.
const nameBytes = 28

// ProxiesLabel is on all that is made for a Gateway. Its value is their Name.
const ProxiesLabel = "lintel.dev/proxies"

// Plan is what one Gateway needs.
type Plan struct {
	Gateway types.NamespacedName
	UID     types.UID
	// Ports may be in any order, and may repeat. The proxies listen on the same numbers.
	Ports []Port
	// Labels and Annotations go on every object, and on the pods.
	Labels, Annotations map[string]string
	// Addresses are those that the Gateway asks for. None leaves the choice to the cluster.
	Addresses  []netip.Addr
	Parameters Parameters
}

// Port is a port of the Gateway's Service.
type Port struct {
	Number   uint16
	Protocol corev1.Protocol
}

// Group returns the model's group for a Gateway's own proxies.
func Group(gateway types.NamespacedName) string { return gateway.String() }

// GatewayOf is the inverse of Group.
func GatewayOf(group string) types.NamespacedName {
	namespace, name, _ := strings.Cut(group, string(types.Separator))
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// Name returns that of a Gateway's Deployment, Service, ServiceAccount and ConfigMap, which are all in its namespace.
// The hash keeps it apart from the names of other Gateways, and from those that people choose.
func Name(gateway string) string {
	sum := sha256.Sum256([]byte(gateway))
	readable := strings.ReplaceAll(gateway[:min(len(gateway), nameBytes)], ".", "-")
	return fmt.Sprintf("lintel-%s-%x", readable, sum[:5])
}
