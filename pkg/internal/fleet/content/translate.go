package content

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/installation"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/routes"
	"lintel.dev/lintel/pkg/internal/translate"
)

var settings = finding.Object{Kind: translate.ConfigMap, Namespace: "lintel-system", Name: "config-ingress"}

// The hub does not know a site's settings unless the Bundle brings them, so it refuses only what no site would take.
var lenientSettings = fmt.Sprintf(`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": %q, "name": %q}, "data": {
"allow-snippet-annotations": "true", "annotations-risk-level": "Critical", "allow-cross-namespace-resources": "true"}}`,
	settings.Namespace, settings.Name)

// translating bounds the translations in progress, and so their memory.
var translating = make(chan struct{}, 2)

// Check returns the first fault that the translator finds in the manifests.
func (v Variant) Check(ctx context.Context) error {
	manifests, err := v.Render()
	if err != nil {
		return err
	}
	faults := slices.DeleteFunc(findings(ctx, manifests), func(f finding.Finding) bool { return f.Severity != finding.Invalid })
	if len(faults) > 0 {
		return errors.New(describe(faults[0]))
	}
	return nil
}

func describe(f finding.Finding) string {
	if f.Object == (finding.Object{}) {
		return f.Detail()
	}
	return f.Object.String() + ": " + f.Detail()
}

// findings returns the faults and the warnings. A reference that does not resolve is neither, since the site may have its object.
func findings(ctx context.Context, manifests []runtime.RawExtension) []finding.Finding {
	translating <- struct{}{}
	defer func() { <-translating }()
	all, hasSettings := survey(manifests)
	var text bytes.Buffer
	for _, m := range manifests {
		text.Write(m.Raw)
		text.WriteString("\n---\n")
	}
	if !hasSettings {
		text.WriteString(lenientSettings)
	}
	translated, err := translateText(ctx, &text)
	if err != nil {
		translated = []finding.Finding{{Severity: finding.Invalid, Message: err.Error()}}
	}
	return finding.Normalize(slices.DeleteFunc(append(all, translated...), func(f finding.Finding) bool {
		return f.Severity.Compare(finding.Warning) < 0 || f.Severity == finding.Unresolved || f.Object == settings && !hasSettings
	}))
}

// survey looks at the objects of every kind, where the translator sees only its own.
func survey(manifests []runtime.RawExtension) (found []finding.Finding, hasSettings bool) {
	type identity struct {
		group  string
		object finding.Object
	}
	seen := map[identity]bool{}
	for i, m := range manifests {
		var meta metav1.PartialObjectMetadata
		if err := json.Unmarshal(m.Raw, &meta); err != nil {
			found = append(found, finding.Finding{Severity: finding.Invalid, Message: fmt.Sprintf("manifest %d: %v", i, err)})
			continue
		}
		object := finding.Object{Kind: meta.Kind, Namespace: meta.Namespace, Name: meta.Name}
		version, err := schema.ParseGroupVersion(meta.APIVersion)
		id := identity{version.Group, object}
		switch {
		case err != nil:
			found = append(found, finding.Finding{Object: object, Field: "apiVersion", Severity: finding.Invalid, Message: err.Error()})
		case seen[id]:
			found = append(found, finding.Finding{Object: object, Severity: finding.Invalid, Message: "it is there twice", Fix: "remove or rename one"})
		case id.group == "" && object.Kind == translate.Secret:
			found = append(found, finding.Finding{
				Object: object, Severity: finding.Warning, Message: "whoever may read Bundles, their revisions or Assignments on the hub can read it",
			})
		}
		seen[id] = true
	}
	return found, seen[identity{object: settings}]
}

func translateText(ctx context.Context, text *bytes.Buffer) (all []finding.Finding, err error) {
	// One Bundle must not be able to stop the hub each time that it starts.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in the translator: %v", cause)
		}
	}()
	in, err := installation.FromFiles([]string{manifest.Stdin}, text, installation.Options{
		Overrides: []string{"--configmap=" + settings.Namespace + "/" + settings.Name, "--watch-ingress-without-class"},
	})
	if err != nil {
		return nil, err
	}
	translation, err := in.Translate(ctx, in.Controllers[0])
	if err != nil {
		return nil, err
	}
	all = translation.AllFindings()
	for _, problem := range in.Problems {
		all = append(all, problem.Finding)
	}
	claimed := translation.Claimed()
	for _, key := range routes.Objects(in.Source) {
		if !slices.Contains(claimed, key) {
			all = append(all, finding.Finding{
				Object: key, Severity: finding.Warning,
				Message: "the hub checks only its form, since its class or its Gateway is not in the Bundle; each site checks the rest",
			})
		}
	}
	return all, nil
}
