package restart

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

// trimCaches keeps out of memory what nothing reads, since these caches hold the whole cluster.
func trimCaches(caches informers.SharedInformerFactory) {
	apps := caches.Apps().V1()
	for _, informer := range []cache.SharedIndexInformer{
		caches.Core().V1().Pods().Informer(),
		apps.Deployments().Informer(), apps.ReplicaSets().Informer(), apps.StatefulSets().Informer(), apps.DaemonSets().Informer(),
	} {
		_ = informer.SetTransform(trim) // It fails for an informer that runs already, which only costs memory.
	}
}

func trim(object any) (any, error) {
	if meta, ok := object.(metav1.Object); ok {
		meta.SetManagedFields(nil)
	}
	// Each restart leaves a Deployment one more copy of its template.
	if set, ok := object.(*appsv1.ReplicaSet); ok && deploymentOf(set) != "" {
		set.Spec.Template, set.Annotations = corev1.PodTemplateSpec{}, nil
	}
	return object, nil
}
