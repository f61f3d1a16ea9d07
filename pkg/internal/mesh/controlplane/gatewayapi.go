package controlplane

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/version"

	"lintel.dev/lintel/pkg/internal/apply"
)

const releaseAnnotation = "gateway.networking.k8s.io/bundle-version"

// withholdDowngrades drops the Gateway API's CRDs of which the cluster has a later release. Linkerd
// ships old ones, under which every route would lose the fields that have been added since.
func withholdDowngrades(
	ctx context.Context, cluster apply.Client, objects []*unstructured.Unstructured,
) (kept []*unstructured.Unstructured, withheld []string, _ error) {
	for _, object := range objects {
		if shipped := gatewayRelease(object); shipped != nil {
			ref := apply.RefOf(object)
			ref.Namespace = ""
			live, err := cluster.Get(ctx, ref, object.GroupVersionKind().Version)
			if err != nil && !apierrors.IsNotFound(err) {
				return nil, nil, fmt.Errorf("%s: %w", ref, err)
			}
			if installed := gatewayRelease(live); installed != nil && shipped.LessThan(installed) {
				withheld = append(withheld, ref.String())
				continue
			}
		}
		kept = append(kept, object)
	}
	return kept, withheld, nil
}

// gatewayRelease is nil for what is not one of those CRDs.
func gatewayRelease(object *unstructured.Unstructured) *version.Version {
	if object == nil || object.GetKind() != "CustomResourceDefinition" {
		return nil
	}
	release, _ := version.ParseGeneric(object.GetAnnotations()[releaseAnnotation])
	return release
}
