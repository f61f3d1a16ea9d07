package live

import (
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/translate"
)

// Stamped is an object with overview.StampAnnotation.
type Stamped struct {
	Key   translate.Key
	Stamp string
}

var stampIndexes = func() (indexes []*translate.Index) {
	for _, kind := range []string{
		translate.Ingress, translate.Service, translate.Secret, translate.ConfigMap, translate.RoutePolicy,
		translate.Gateway, translate.ListenerSet, translate.ReferenceGrant, translate.BackendTLSPolicy,
		translate.HTTPRoute, translate.GRPCRoute, translate.TLSRoute, translate.TCPRoute, translate.UDPRoute,
	} {
		indexes = append(indexes, &translate.Index{Kind: kind, Terms: func(object translate.Object) []translate.Term {
			if _, stamped := object.GetAnnotations()[overview.StampAnnotation]; stamped {
				return []translate.Term{{}}
			}
			return nil
		}})
	}
	return indexes
}()

// Stamped lists the stamped objects, in versions whose translation has been delivered.
func (t *Translation) Stamped() []Stamped {
	t.step.RLock()
	defer t.step.RUnlock()
	var stamped []Stamped
	for _, index := range stampIndexes {
		for _, key := range t.Memory.Lookup(index, translate.Term{}) {
			if object, err := t.Memory.Get(key); err == nil {
				stamped = append(stamped, Stamped{key, object.GetAnnotations()[overview.StampAnnotation]})
			}
		}
	}
	return stamped
}
