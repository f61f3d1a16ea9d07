package manifest

import (
	"cmp"
	"strings"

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

	flagLines map[string]int
}

// PlaceOf returns where an argument such as "--v" stands, or else where the workload does.
func (w Workload) PlaceOf(flag string) Place {
	return Place{w.Place.File, cmp.Or(w.flagLines[flag], w.Place.Line)}
}

func (r *reader) readWorkload(node *yaml.Node, key finding.Object) {
	workload := Workload{Object: key, Place: r.place(node), flagLines: map[string]int{}}
	for _, item := range lookup(node, "spec", "template", "spec", "containers").Content {
		item = resolve(item)
		texts := func(key string) (values []string) {
			for _, arg := range lookup(item, key).Content {
				flag, _, _ := strings.Cut(resolve(arg).Value, "=")
				values, workload.flagLines[flag] = append(values, resolve(arg).Value), r.place(arg).Line
			}
			return values
		}
		container := corev1.Container{Image: lookup(item, "image").Value, Command: texts("command"), Args: texts("args")}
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
