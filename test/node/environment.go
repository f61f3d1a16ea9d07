//go:build linux

package node

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// environment is a container's variables, by name.
type environment map[string]string

func (c *container) environment() (environment, error) {
	env := environment{"HOSTNAME": c.pod.object.Name}
	for _, pair := range c.image.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	maps.Copy(env, c.pod.serviceLinks())
	for _, source := range c.spec.EnvFrom {
		data, err := c.pod.sourceData(source)
		if err != nil {
			return nil, err
		}
		for key, value := range data {
			env[source.Prefix+key] = string(value)
		}
	}
	for _, variable := range c.spec.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = env.expand(variable.Value)
			continue
		}
		value, set, err := c.valueFrom(variable.ValueFrom)
		if err != nil {
			return nil, fmt.Errorf("variable %s: %w", variable.Name, err)
		}
		if set {
			env[variable.Name] = value
		}
	}
	return env, nil
}

// serviceLinks are the variables that the kubelet adds for Services. They matter
// because they can collide with a program's own.
func (p *pod) serviceLinks() environment {
	api := p.node.cluster.APIServer()
	env := environment{"KUBERNETES_SERVICE_HOST": api.Addr().String(), "KUBERNETES_SERVICE_PORT": strconv.Itoa(int(api.Port()))}
	if !ptr.Deref(p.object.Spec.EnableServiceLinks, true) {
		return env
	}
	services, _ := p.node.services.Services(p.object.Namespace).List(labels.Everything()) // A lister's List cannot fail.
	for _, service := range services {
		if !hasClusterIP(service) || isAPIServer(service) {
			continue
		}
		prefix, port := strings.ToUpper(strings.ReplaceAll(service.Name, "-", "_")), service.Spec.Ports[0]
		env[prefix+"_SERVICE_HOST"] = service.Spec.ClusterIP
		env[prefix+"_SERVICE_PORT"] = strconv.Itoa(int(port.Port))
		env[prefix+"_PORT"] = strings.ToLower(string(port.Protocol)) + "://" + hostPort(service.Spec.ClusterIP, port.Port)
	}
	return env
}

func (p *pod) sourceData(source corev1.EnvFromSource) (map[string][]byte, error) {
	if ref := source.ConfigMapRef; ref != nil {
		return p.configMapData(ref.Name, ref.Optional)
	}
	return p.secretData(source.SecretRef.Name, source.SecretRef.Optional)
}

func (c *container) valueFrom(source *corev1.EnvVarSource) (value string, set bool, err error) {
	var data map[string][]byte
	switch {
	case source.FieldRef != nil:
		value, err = c.pod.field(source.FieldRef.FieldPath)
		return value, true, err
	case source.ResourceFieldRef != nil:
		value, err = c.resource(source.ResourceFieldRef)
		return value, true, err
	case source.ConfigMapKeyRef != nil:
		ref := source.ConfigMapKeyRef
		if data, err = c.pod.configMapData(ref.Name, ref.Optional); err != nil {
			return "", false, err
		}
		return pickKey(data, ref.Key, ref.Optional)
	case source.SecretKeyRef != nil:
		ref := source.SecretKeyRef
		if data, err = c.pod.secretData(ref.Name, ref.Optional); err != nil {
			return "", false, err
		}
		return pickKey(data, ref.Key, ref.Optional)
	default:
		return "", false, errors.New("its source is not supported")
	}
}

func (c *container) resource(ref *corev1.ResourceFieldSelector) (string, error) {
	kind, name, _ := strings.Cut(ref.Resource, ".")
	amounts := c.spec.Resources.Requests
	if kind == "limits" {
		amounts = c.spec.Resources.Limits
	}
	amount, ok := amounts[corev1.ResourceName(name)]
	if !ok {
		return "", fmt.Errorf("the container does not set %s", ref.Resource)
	}
	divisor := 1.0
	if !ref.Divisor.IsZero() {
		divisor = ref.Divisor.AsApproximateFloat64()
	}
	return strconv.FormatFloat(math.Ceil(amount.AsApproximateFloat64()/divisor), 'f', 0, 64), nil
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) where NAME is set, and $$ by $.
func (env environment) expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, ok := env[match[2:len(match)-1]]; ok {
			return value
		}
		return match
	})
}

func (env environment) expandAll(texts []string) []string {
	var expanded []string
	for _, text := range texts {
		expanded = append(expanded, env.expand(text))
	}
	return expanded
}

func (env environment) list() []string {
	var pairs []string
	for name, value := range env {
		pairs = append(pairs, name+"="+value)
	}
	return pairs
}
