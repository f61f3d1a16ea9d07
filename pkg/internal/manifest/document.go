package manifest

import (
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/spelling"
	"lintel.dev/lintel/pkg/internal/translate"
)

type typeMeta struct{ apiVersion, kind string }

var typeName = regexp.MustCompile(`^[\w./-]+$`)

// reader turns the documents of one chunk into content.
type reader struct {
	content
	file        string
	linesBefore int
}

func (r *reader) place(node *yaml.Node) Place { return Place{r.file, r.linesBefore + node.Line} }

// readDocument reads an object or a list of them. implied is the type of the items of a typed list.
func (r *reader) readDocument(node *yaml.Node, implied typeMeta) {
	if shapeOf(node) == shapeNull {
		return
	}
	meta := typeMeta{lookup(node, "apiVersion").Value, lookup(node, "kind").Value}
	if meta == (typeMeta{}) {
		meta = implied
	}
	items := lookup(node, "items")
	switch {
	case node.Kind == yaml.SequenceNode:
		r.readItems(node, typeMeta{})
	case node.Kind != yaml.MappingNode:
		r.problems = append(r.problems, invalid(r.place(node), "this is plain text, not a Kubernetes object", "remove it, or start its lines with #"))
	case strings.HasSuffix(meta.kind, "List") && items.Kind == yaml.SequenceNode:
		r.objects++
		r.readItems(items, typeMeta{meta.apiVersion, strings.TrimSuffix(meta.kind, "List")})
	case meta.kind == "" && lookup(node, "metadata").Kind == 0:
		r.strays++
		stray := finding.Finding{Severity: finding.Warning, Message: "this document has no kind and no metadata, so it is passed over"}
		r.problems = append(r.problems, Located{stray, r.place(node)})
	case meta.kind == "":
		r.problems = append(r.problems, invalid(r.place(node), "this object has no kind", `add a line such as "kind: Ingress"`))
	case !typeName.MatchString(meta.apiVersion + meta.kind):
		r.problems = append(r.problems, invalid(r.place(node), fmt.Sprintf("%+q in %+q cannot be a kind of object", meta.kind, meta.apiVersion), "retype both in plain letters"))
	default:
		r.objects++
		r.readObject(node, meta)
	}
}

func (r *reader) readItems(list *yaml.Node, implied typeMeta) {
	for _, item := range list.Content {
		r.readDocument(resolve(item), implied)
	}
}

func (r *reader) readObject(node *yaml.Node, meta typeMeta) {
	if !ourGroup(meta.apiVersion) {
		return
	}
	k, ours := Kinds[meta.kind]
	d := decoder{reader: r, key: translate.Key{Kind: meta.kind, Name: lookup(node, "metadata", "name").Value}}
	if !k.ClusterScoped {
		if d.key.Namespace = lookup(node, "metadata", "namespace").Value; d.key.Namespace == "" {
			d.key.Namespace = metav1.NamespaceDefault
		}
	}
	switch {
	case meta.kind == "Deployment" || meta.kind == "DaemonSet":
		r.readWorkload(node, d.key)
	case !ours:
		if meant, near := spelling.Closest(meta.kind, maps.Keys(Kinds)); near {
			d.refuse(lookup(node, "kind"), fmt.Sprintf("there is no kind %q", meta.kind), "write kind: "+meant)
		}
	case !k.servedIn(meta.apiVersion):
		d.refuseVersion(node, meta, k.apiVersion(k.Versions[0]))
	case d.key.Name == "":
		d.refuse(node, "metadata.name is missing", "give the object a name")
	default:
		d.checkName(node, "name", d.key.Name, validation.IsDNS1123Subdomain)
		d.checkName(node, "namespace", d.key.Namespace, validation.IsDNS1123Label)
		// What an API server wrote may have fields that are newer than Lintel.
		d.tolerateUnknown = lookup(node, "metadata", "uid").Value != ""
		if object := k.New(); d.decodeObject(node, object) || keepTargets(object) {
			object.SetNamespace(d.key.Namespace)
			if k.Group == gatewayv1.GroupName {
				applySchemaDefaults(reflect.ValueOf(object))
			}
			r.define(object, positionOf(node, r.linesBefore))
		}
	}
}

// checkName only warns, since the object can still be served as it is written.
func (d *decoder) checkName(object *yaml.Node, field, name string, faults func(string) []string) {
	if name != "" && len(faults(name)) > 0 {
		d.report(lookup(object, "metadata", field), finding.Finding{
			Field: finding.Field("metadata").Child(field), Severity: finding.Warning,
			Message: fmt.Sprintf("%+q is not a name that the API server takes", name), Fix: "use lower-case letters, digits and hyphens",
		})
	}
}

func (d *decoder) refuseVersion(node *yaml.Node, meta typeMeta, want string) {
	fix := "write apiVersion: " + want
	if meta.apiVersion == "" {
		d.refuse(node, "apiVersion is missing", fix)
		return
	}
	if meta.kind == translate.Ingress && strings.HasSuffix(meta.apiVersion, "beta1") {
		fix += ", give each path a pathType, and turn serviceName and servicePort into service.name and service.port"
	}
	d.refuse(lookup(node, "apiVersion"), fmt.Sprintf("Kubernetes does not serve %s in %s", meta.kind, meta.apiVersion), fix)
}

func (r *reader) define(object translate.Object, at position) {
	for _, stored := range asStored(object) {
		key, _ := translate.KeyOf(stored)
		r.definitions = append(r.definitions, &definition{key, stored, r.file, at})
	}
}
