package translate

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
)

// MeshPort is a port that is routed to, on pods whose Service asks the mesh to admit the proxies there.
type MeshPort struct {
	// Group is that of the proxies.
	Group    string
	Service  Key
	Selector map[string]string
	Port     intstr.IntOrString
}

func (p MeshPort) compare(other MeshPort) int {
	return cmp.Or(p.Service.Compare(other.Service), cmp.Compare(p.Port.String(), other.Port.String()), cmp.Compare(p.Group, other.Group))
}

func (p MeshPort) equal(other MeshPort) bool {
	return p.compare(other) == 0 && maps.Equal(p.Selector, other.Selector)
}

// Reach records that proxies are to be admitted to a port.
func (c *Context) Reach(port MeshPort) { c.out.meshPorts = append(c.out.meshPorts, port) }

// MeshPorts lists the ports that proxies are to be admitted to, in order.
func (e *Engine) MeshPorts() []MeshPort {
	e.mu.Lock()
	defer e.mu.Unlock()
	all := slices.Concat(slices.Collect(maps.Values(e.ledger.meshPorts))...)
	slices.SortFunc(all, MeshPort.compare)
	return slices.CompactFunc(all, MeshPort.equal)
}

func (l *ledger) replaceMeshPorts(n *node, ports []MeshPort) {
	if slices.EqualFunc(l.meshPorts[n], ports, MeshPort.equal) {
		return
	}
	l.batch.meshPorts = true
	if delete(l.meshPorts, n); len(ports) > 0 {
		l.meshPorts[n] = ports
	}
}
