package gateway

import (
	"cmp"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/translate"
)

// reference is what one of the API's many kinds of reference points at.
type reference struct {
	group string
	translate.Key
}

// refer applies the defaults: a group, a kind, and the namespace of the object that refers.
func refer(group *gatewayv1.Group, kind *gatewayv1.Kind, namespace *gatewayv1.Namespace, name gatewayv1.ObjectName, usual reference) reference {
	return reference{string(ptr.Deref(group, gatewayv1.Group(usual.group))), translate.Key{
		Kind:      string(ptr.Deref(kind, gatewayv1.Kind(usual.Kind))),
		Namespace: string(ptr.Deref(namespace, gatewayv1.Namespace(usual.Namespace))),
		Name:      string(name),
	}}
}

func core(kind, namespace string) reference {
	return reference{Key: translate.Key{Kind: kind, Namespace: namespace}}
}

func gatewayIn(namespace string) reference {
	return reference{gatewayv1.GroupName, translate.Key{Kind: translate.Gateway, Namespace: namespace}}
}

func (r reference) isCore(kinds ...string) bool {
	return r.group == "" && slices.Contains(kinds, r.Kind)
}

// qualifiedKind names the kind with its group, for a message.
func (r reference) qualifiedKind() string {
	if r.group == "" {
		return r.Kind
	}
	return r.Kind + "." + r.group
}

// checkGrant says why an object may not refer to one of the core group. It comes
// before any look at the target, so that its existence is not given away.
func checkGrant(c *translate.Context, from, to translate.Key, field finding.Field) problem {
	if from.Namespace == to.Namespace || translate.Read(c, grantUnit{from.Kind, from.Namespace, to}) {
		return problem{}
	}
	return unresolved(gatewayv1.RouteReasonRefNotPermitted, field,
		"create a ReferenceGrant in "+to.Namespace+" from "+from.Kind+" in "+from.Namespace, "no ReferenceGrant permits this reference to %s", to)
}

// grantUnit says whether a ReferenceGrant lets the objects of a kind and namespace refer to a target.
type grantUnit struct {
	kind, namespace string
	to              translate.Key
}

var grantsByNamespace = &translate.Index{Kind: translate.ReferenceGrant, Terms: func(grant translate.Object) []translate.Term {
	return []translate.Term{{Namespace: grant.GetNamespace()}}
}}

func (u grantUnit) Translate(c *translate.Context) bool {
	from := gatewayv1.ReferenceGrantFrom{Group: gatewayv1.GroupName, Kind: gatewayv1.Kind(u.kind), Namespace: gatewayv1.Namespace(u.namespace)}
	covers := func(to gatewayv1.ReferenceGrantTo) bool {
		return to.Group == "" && string(to.Kind) == u.to.Kind && (to.Name == nil || string(*to.Name) == u.to.Name)
	}
	return slices.ContainsFunc(objectsUnder[*gatewayv1.ReferenceGrant](c, grantsByNamespace, translate.Term{Namespace: u.to.Namespace}),
		func(grant *gatewayv1.ReferenceGrant) bool {
			return slices.Contains(grant.Spec.From, from) && slices.ContainsFunc(grant.Spec.To, covers)
		})
}

// unreadable describes an object that could not be had.
func unreadable[R ~string](reason R, field finding.Field, key translate.Key, err error) problem {
	if errors.Is(err, translate.ErrNotFound) {
		return unresolved(reason, field, "create it, or correct the name", "%s does not exist", key)
	}
	return unresolved(reason, field, "correct the "+key.Kind, "%s cannot be used: %v", key, err)
}

// objectsUnder returns what an index files under a term, oldest first.
func objectsUnder[T translate.Object](c *translate.Context, index *translate.Index, term translate.Term) []T {
	var found []T
	for _, key := range c.Lookup(index, term) {
		if object, err := translate.Get[T](c, key); err == nil {
			found = append(found, object)
		}
	}
	slices.SortFunc(found, func(a, b T) int { return byAge(a, b) })
	return found
}

// byAge puts the oldest first and the undated last. Equals go by namespace/name.
func byAge(a, b translate.Object) int {
	first, second := a.GetCreationTimestamp().Time, b.GetCreationTimestamp().Time
	switch {
	case first.Equal(second) && a.GetNamespace() == b.GetNamespace():
		return cmp.Compare(a.GetName(), b.GetName())
	case first.Equal(second):
		return cmp.Compare(a.GetNamespace()+"/", b.GetNamespace()+"/")
	case first.IsZero():
		return 1
	case second.IsZero():
		return -1
	}
	return first.Compare(second)
}

// namespaces is a choice of namespaces, as seen from one of them.
type namespaces struct {
	from     gatewayv1.FromNamespaces
	own      string
	selector labels.Selector
}

// chooseNamespaces selects none if the selector is bad, and then says so.
func chooseNamespaces(from gatewayv1.FromNamespaces, own string, selector *metav1.LabelSelector) (namespaces, error) {
	chosen := namespaces{from: from, own: own}
	var err error
	if from == gatewayv1.NamespacesFromSelector {
		if chosen.selector, err = metav1.LabelSelectorAsSelector(selector); err != nil {
			chosen.from = gatewayv1.NamespacesFromNone
		}
	}
	return chosen, err
}

func (n namespaces) include(c *translate.Context, name string) bool {
	switch n.from {
	case gatewayv1.NamespacesFromAll:
		return true
	case gatewayv1.NamespacesFromSame:
		return name == n.own
	case gatewayv1.NamespacesFromSelector:
		// The API server gives every namespace this label; a file may lack it, or the whole object.
		set := labels.Set{corev1.LabelMetadataName: name}
		if namespace, err := translate.Get[*corev1.Namespace](c, translate.Key{Kind: translate.Namespace, Name: name}); err == nil {
			set = labels.Merge(namespace.Labels, set)
		}
		return n.selector.Matches(set)
	default:
		return false
	}
}

// termOf files something under an object, and under a name within that.
func termOf(key translate.Key, name string) translate.Term {
	return translate.Term{Namespace: key.String(), Name: name}
}
