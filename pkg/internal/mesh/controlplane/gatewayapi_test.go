package controlplane

import (
	"context"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"lintel.dev/lintel/pkg/internal/apply"
)

// oneObject is a cluster that has at most that.
type oneObject struct {
	apply.Client
	object *unstructured.Unstructured
}

func (c oneObject) Get(_ context.Context, ref apply.Ref, _ string) (*unstructured.Unstructured, error) {
	if c.object == nil || apply.RefOf(c.object) != ref {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, ref.Name)
	}
	return c.object, nil
}

func TestTheGatewayAPIIsNeverDowngraded(t *testing.T) {
	routes := func(release string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: httproutes.gateway.networking.k8s.io,
  annotations: {gateway.networking.k8s.io/bundle-version: ` + release + `}}}`
	}
	for installed, want := range map[string]int{"": 0, "v0.7.1": 0, "v1.2.1": 0, "v1.3.0-rc.1": 1, "v1.10.0": 1} {
		var cluster oneObject
		if installed != "" {
			cluster.object = parse(t, routes(installed))[0]
		}
		kept, withheld, err := withholdDowngrades(t.Context(), cluster, parse(t, config(""), routes("v1.2.1")))
		if err != nil || len(withheld) != want || len(kept) != 2-want {
			t.Errorf("Over %q: kept %d and withheld %q, with error %v", installed, len(kept), withheld, err)
		}
	}
}
