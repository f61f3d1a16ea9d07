package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Backends are the Services that point at local processes. It is a flag's value.
type Backends []backend

type backend struct {
	service types.NamespacedName
	// port is the name or number of one of the Service's ports, or empty for all.
	port    string
	address netip.AddrPort
}

// Type implements pflag.Value.
func (*Backends) Type() string { return "NS/SERVICE=HOST:PORT" }

func (b *Backends) String() string {
	var texts []string
	for _, one := range *b {
		texts = append(texts, strings.TrimSuffix(one.service.String()+":"+one.port, ":")+"="+one.address.String())
	}
	return strings.Join(texts, ",")
}

// Set takes a list of [NAMESPACE/]SERVICE[:PORT]=[HOST]:PORT.
func (b *Backends) Set(list string) error {
	for text := range strings.SplitSeq(list, ",") {
		parsed, err := parseBackend(text)
		if err != nil {
			return err
		}
		*b = append(*b, parsed)
	}
	return nil
}

func parseBackend(text string) (backend, error) {
	var parsed backend
	service, address, _ := strings.Cut(text, "=")
	service, parsed.port, _ = strings.Cut(service, ":")
	namespace, name, qualified := strings.Cut(service, "/")
	if !qualified {
		namespace, name = metav1.NamespaceDefault, service
	}
	parsed.service = types.NamespacedName{Namespace: namespace, Name: name}

	host, portText, _ := net.SplitHostPort(address) // A failure leaves no port, which is refused below.
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 || namespace == "" || name == "" {
		return parsed, errors.New("write it like shop/web=127.0.0.1:3000")
	}
	ips, err := net.DefaultResolver.LookupNetIP(context.Background(), "ip", cmp.Or(host, "127.0.0.1"))
	if err != nil {
		return parsed, fmt.Errorf("finding its host: %w", err)
	}
	// Most local servers listen on IPv4, whichever address of localhost comes first.
	ip := ips[max(0, slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() }))]
	parsed.address = netip.AddrPortFrom(ip.Unmap(), uint16(port))
	return parsed, nil
}

func (b backend) standsFor(service types.NamespacedName, port corev1.ServicePort) bool {
	return b.service == service && (b.port == "" || b.port == port.Name || b.port == strconv.Itoa(int(port.Port)))
}
