package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
)

const (
	injectAnnotation = "linkerd.io/inject"
	// A namespace with this annotation gets proxies in dry runs only, so its injection seems to work and never does.
	faultAnnotation = "test.lintel.dev/inject-dry-runs-only"
)

type injector struct{ namespace, image, version string }

type pod struct {
	Metadata metadata
	Spec     struct {
		HostNetwork                         bool
		InitContainers, Containers, Volumes []struct{ Name string }
	}
}

func runInjector(ctx context.Context, flags *flag.FlagSet, args []string) error {
	var i injector
	flags.StringVar(&i.namespace, "linkerd-namespace", "", "The control plane's namespace.")
	flags.StringVar(&i.image, "proxy-image", "", "The proxy's image, with no tag.")
	flags.StringVar(&i.version, "proxy-version", "", "Its tag.")
	if err := flags.Parse(args); err != nil {
		return err
	}
	return serveWebhook(ctx, ":8443", i.admit)
}

func (i *injector) admit(ctx context.Context, request admissionRequest) (object, error) {
	var p pod
	if err := json.Unmarshal(request.Object, &p); err != nil {
		return nil, err
	}
	var namespace struct{ Metadata metadata }
	if err := callAPI(ctx, "/api/v1/namespaces/"+request.Namespace, nil, &namespace); err != nil {
		return nil, err
	}
	inherited := namespace.Metadata.Annotations
	if !p.wantsProxy(inherited) || inherited[faultAnnotation] != "" && !request.DryRun {
		return object{}, nil
	}
	bundle, err := os.ReadFile(bundleFile)
	if err != nil {
		return nil, err
	}
	patch, err := json.Marshal(i.patch(&p, inherited, bundle))
	return object{"patchType": "JSONPatch", "patch": patch}, err
}

// wantsProxy leaves to the webhook's registration what its selectors rule out.
func (p *pod) wantsProxy(inherited map[string]string) bool {
	own, namespaces := p.Metadata.Annotations[injectAnnotation], inherited[injectAnnotation]
	valid := []string{"", "enabled", "ingress", "disabled"}
	hasSidecar := slices.ContainsFunc(slices.Concat(p.Spec.InitContainers, p.Spec.Containers), func(c struct{ Name string }) bool {
		return c.Name == "linkerd-proxy" || c.Name == "istio-proxy"
	})
	intent := cmp.Or(own, namespaces, "disabled")
	return slices.Contains(valid, own) && slices.Contains(valid, namespaces) && intent != "disabled" && !p.Spec.HostNetwork && !hasSidecar
}

func (i *injector) patch(p *pod, inherited map[string]string, bundle []byte) []object {
	setting := func(name, fallback string) string {
		return cmp.Or(p.Metadata.Annotations["config.linkerd.io/"+name], inherited["config.linkerd.io/"+name], fallback)
	}
	version := setting("proxy-version", i.version)
	labels := map[string]string{"linkerd.io/control-plane-ns": i.namespace}
	annotations := map[string]string{injectAnnotation: inherited[injectAnnotation]}
	maps.Copy(labels, p.Metadata.Labels)
	maps.Copy(annotations, p.Metadata.Annotations)
	annotations["linkerd.io/proxy-version"] = version
	annotations["linkerd.io/trust-root-sha256"] = fmt.Sprintf("%x", sha256.Sum256(bundle))

	port, _ := strconv.Atoi(adminPort)
	probe := object{"httpGet": object{"path": "/ready", "port": port}, "periodSeconds": 1, "timeoutSeconds": 10, "failureThreshold": 120}
	sidecar := object{
		"name": "linkerd-proxy", "image": i.image + ":" + version, "args": []string{"proxy"},
		"env": []object{
			{"name": anchorsVariable, "value": strings.TrimSpace(string(bundle)) + "\n"},
			{"name": identityVariable, "value": "linkerd-identity." + i.namespace + ".svc:" + appPort},
		},
		"volumeMounts": []object{{"name": tokenName, "mountPath": tokenDir}},
		"securityContext": object{
			"runAsUser": 2102, "runAsNonRoot": true, "allowPrivilegeEscalation": false, "readOnlyRootFilesystem": true,
			"capabilities": object{"drop": []string{"ALL"}}, "seccompProfile": object{"type": "RuntimeDefault"},
		},
	}
	token := object{"serviceAccountToken": object{"path": tokenName, "audience": tokenAudience, "expirationSeconds": 86400}}
	patch := []object{
		add("/metadata/labels", labels),
		add("/metadata/annotations", annotations),
		prepend("/spec/volumes", len(p.Spec.Volumes), object{"name": tokenName, "projected": object{"sources": []object{token}}}),
	}
	if setting("proxy-enable-native-sidecar", "true") == "true" {
		sidecar["restartPolicy"], sidecar["startupProbe"] = "Always", probe
		return append(patch, prepend("/spec/initContainers", len(p.Spec.InitContainers), sidecar))
	}
	sidecar["readinessProbe"] = probe
	return append(patch, prepend("/spec/containers", len(p.Spec.Containers), sidecar))
}

func add[T any](path string, value T) object {
	return object{"op": "add", "path": path, "value": value}
}

func prepend(list string, length int, item object) object {
	if length == 0 {
		return add(list, []object{item})
	}
	return add(list+"/0", item)
}
