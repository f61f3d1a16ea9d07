//go:build linux

package node

import (
	"fmt"
	"maps"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
)

// This file reads what both variables and volumes are made from.

func (p *pod) configMapData(name string, optional *bool) (map[string][]byte, error) {
	configMap, err := p.node.configMaps.ConfigMaps(p.object.Namespace).Get(name)
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	data := map[string][]byte{}
	maps.Copy(data, configMap.BinaryData)
	for key, value := range configMap.Data {
		data[key] = []byte(value)
	}
	return data, nil
}

func (p *pod) secretData(name string, optional *bool) (map[string][]byte, error) {
	secret, err := p.node.secrets.Secrets(p.object.Namespace).Get(name)
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	return secret.Data, nil
}

func unlessOptional(err error, optional *bool) error {
	if apierrors.IsNotFound(err) && ptr.Deref(optional, false) {
		return nil
	}
	return err
}

func pickKey(data map[string][]byte, key string, optional *bool) (value string, set bool, err error) {
	content, set := data[key]
	if !set && !ptr.Deref(optional, false) {
		return "", false, fmt.Errorf("the key %s does not exist", key)
	}
	return string(content), set, nil
}

var subscript = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.+)'\]$`)

// field serves the downward API.
func (p *pod) field(path string) (string, error) {
	if match := subscript.FindStringSubmatch(path); match != nil {
		if match[1] == "labels" {
			return p.object.Labels[match[2]], nil
		}
		return p.object.Annotations[match[2]], nil
	}
	switch path {
	case "metadata.name":
		return p.object.Name, nil
	case "metadata.namespace":
		return p.object.Namespace, nil
	case "metadata.uid":
		return string(p.object.UID), nil
	case "spec.nodeName":
		return Name, nil
	case "spec.serviceAccountName":
		return p.object.Spec.ServiceAccountName, nil
	case "status.hostIP", "status.hostIPs":
		return p.node.cluster.Gateway.String(), nil
	case "status.podIP", "status.podIPs":
		return p.network.address.String(), nil
	default:
		return "", fmt.Errorf("the field %s is not supported", path)
	}
}
