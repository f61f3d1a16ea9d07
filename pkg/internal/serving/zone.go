package serving

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// ZoneOf returns the zone of a proxy's node, or "" if the node is in none.
func ZoneOf(ctx context.Context, client kubernetes.Interface, nodeName string) (string, error) {
	node, err := client.CoreV1().Nodes().Get(ctx, nodeName, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("finding the zone of node %q: %w", nodeName, err)
	}
	return node.Labels[corev1.LabelTopologyZone], nil
}
