package manifest

import (
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/finding"
)

// Workload is a Deployment or DaemonSet, read only as far as it takes to
// recognise an ingress controller. Its mistakes are not ours to report.
type Workload struct {
	Object finding.Object
	Place  Place
	// Containers have their image, command, arguments and environment.
	Containers []corev1.Container
}

func (r *reader) readWorkload(node *yaml.Node, key finding.Object) {
	workload := Workload{Object: key, Place: r.place(node)}
	for _, item := range lookup(node, "spec", "template", "spec", "containers").Content {
		item = resolve(item)
		container := corev1.Container{Image: lookup(item, "image").Value, Command: texts(lookup(item, "command")), Args: texts(lookup(item, "args"))}
		for _, variable := range lookup(item, "env").Content {
			variable = resolve(variable)
			env := corev1.EnvVar{Name: lookup(variable, "name").Value, Value: lookup(variable, "value").Value}
			if path := lookup(variable, "valueFrom", "fieldRef", "fieldPath").Value; path != "" {
				env.ValueFrom = &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: path}}
			}
			container.Env = append(container.Env, env)
		}
		workload.Containers = append(workload.Containers, container)
	}
	r.workloads = append(r.workloads, workload)
}

func texts(list *yaml.Node) []string {
	var values []string
	for _, item := range list.Content {
		values = append(values, resolve(item).Value)
	}
	return values
}
