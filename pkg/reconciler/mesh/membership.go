package mesh

import (
	"context"

	"lintel.dev/lintel/pkg/internal/linkerd"
	"lintel.dev/lintel/pkg/reconciler/mesh/resources"
)

// keepEdge brings Lintel's proxies into the mesh, or out of it.
func (p *pass) keepEdge(ctx context.Context) {
	if p.mesh.Spec.Suspend {
		return
	}
	var (
		values resources.Values
		err    error
	)
	if p.mesh.Spec.Edge != nil {
		values, err = p.installedValues(ctx)
	}
	if err == nil {
		err = p.joiner.Reconcile(ctx, p.mesh, values.ClusterDomain)
	}
	p.mesh.MarkEdge(err)
	p.waiting = p.waiting || err != nil
}

func (p *pass) installedValues(ctx context.Context) (resources.Values, error) {
	config, err := p.configMap(ctx, linkerd.ConfigConfigMap)
	if err != nil {
		return resources.Values{}, err
	}
	return resources.ReadValues(config)
}
