// Package resources makes the Linkerd objects that admit proxies to a port.
package resources

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const group = "policy.linkerd.io"

// The kinds, newest first. A mesh serves at least one of each list.
var (
	ServerKinds = []schema.GroupVersionKind{
		{Group: group, Version: "v1beta3", Kind: "Server"},
		{Group: group, Version: "v1beta2", Kind: "Server"},
		{Group: group, Version: "v1beta1", Kind: "Server"},
	}
	AuthorizationKinds = []schema.GroupVersionKind{
		{Group: group, Version: "v1alpha1", Kind: "AuthorizationPolicy"},
		{Group: group, Version: "v1beta1", Kind: "ServerAuthorization"},
	}
)

// Object is one of those kinds, with the fields that we set.
type Object struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
}

// Spec is the union of the kinds' fields.
type Spec struct {
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`
	Port        *intstr.IntOrString   `json:"port,omitempty"`

	TargetRef *reference  `json:"targetRef,omitempty"`
	Required  []reference `json:"requiredAuthenticationRefs,omitempty"`

	Server *reference `json:"server,omitempty"`
	Client *client    `json:"client,omitempty"`
}

type reference struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

type client struct {
	MeshTLS meshTLS `json:"meshTLS"`
}

type meshTLS struct {
	ServiceAccounts []reference `json:"serviceAccounts"`
}

// MakeServer selects a port of some pods.
func MakeServer(kind schema.GroupVersionKind, name types.NamespacedName, selector map[string]string, port intstr.IntOrString) *Object {
	return makeObject(kind, name, Spec{PodSelector: &metav1.LabelSelector{MatchLabels: selector}, Port: &port})
}

// MakeAuthorization admits one ServiceAccount, since an AuthorizationPolicy requires all that it lists at once.
func MakeAuthorization(kind schema.GroupVersionKind, name types.NamespacedName, server string, account types.NamespacedName) *Object {
	if kind.Kind == "ServerAuthorization" {
		return makeObject(kind, name, Spec{
			Server: &reference{Name: server},
			Client: &client{meshTLS{[]reference{{Namespace: account.Namespace, Name: account.Name}}}},
		})
	}
	return makeObject(kind, name, Spec{
		TargetRef: &reference{Group: group, Kind: "Server", Name: server},
		Required:  []reference{{Kind: "ServiceAccount", Namespace: account.Namespace, Name: account.Name}},
	})
}

func makeObject(kind schema.GroupVersionKind, name types.NamespacedName, spec Spec) *Object {
	object := &Object{Spec: spec}
	object.SetGroupVersionKind(kind)
	object.Namespace, object.Name = name.Namespace, name.Name
	object.Labels = map[string]string{"app.kubernetes.io/managed-by": "lintel"}
	return object
}
