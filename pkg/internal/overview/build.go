package overview

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"lintel.dev/lintel/pkg/internal/finding"
)

// With Encode, these keep the overview under the API server's 1 MiB, even if JSON escapes every byte of its texts.
const (
	maxControllers = 16
	maxProxies     = 128
	maxObjects     = 100
	maxFindings    = 3
	maxDetailBytes = 300
	maxTextBytes   = 80
)

// Build returns an overview with no time. Where a list is too long, it keeps
// the proxies that are not in sync and the objects with the gravest findings.
func Build(controllers []Controller, proxies []Proxy, findings *Findings) *Overview {
	objects, total := findings.list()
	o := &Overview{
		Totals:      Totals{Proxies: len(proxies), Objects: total},
		Controllers: []Controller{},
		Proxies:     []Proxy{},
		Objects:     objects,
	}
	for _, controller := range first(controllers, maxControllers) {
		controller.Name, controller.Version = clip(controller.Name, maxTextBytes), clip(controller.Version, maxTextBytes)
		o.Controllers = append(o.Controllers, controller)
	}

	var troubled, inSync []Proxy
	for _, proxy := range proxies {
		o.Totals.Requests += proxy.Requests
		o.Totals.ServerErrors += proxy.ServerErrors
		if proxy.State == InSync {
			inSync = append(inSync, proxy)
		} else {
			troubled = append(troubled, proxy)
		}
	}
	o.Totals.ProxiesInSync = len(inSync)
	for _, proxy := range first(append(troubled, inSync...), maxProxies) {
		proxy.Version, proxy.Source = clip(proxy.Version, maxTextBytes), clip(proxy.Source, maxTextBytes)
		proxy.Reason = clip(proxy.Reason, 2*maxTextBytes)
		o.Proxies = append(o.Proxies, proxy)
	}
	slices.SortFunc(o.Proxies, func(a, b Proxy) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name)) })
	return o
}

// Findings collects those of all objects. It is safe for concurrent use, and its zero value is empty.
type Findings struct {
	mu       sync.Mutex
	byObject map[finding.Object][]finding.Finding
	// listed is nil after a change.
	listed []Object
}

// Set replaces the findings of an object. None removes it.
func (f *Findings) Set(object finding.Object, findings []finding.Finding) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if slices.Equal(f.byObject[object], findings) {
		return
	}
	f.listed = nil
	if f.byObject == nil {
		f.byObject = map[finding.Object][]finding.Finding{}
	}
	if len(findings) == 0 {
		delete(f.byObject, object)
	} else {
		f.byObject[object] = slices.Clone(findings)
	}
}

func (f *Findings) list() (objects []Object, total int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.listed == nil {
		f.listed = gravest(f.byObject)
	}
	return f.listed, len(f.byObject)
}

func gravest(findings map[finding.Object][]finding.Finding) []Object {
	worst := make(map[finding.Object]finding.Severity, len(findings))
	for object, list := range findings {
		worst[object] = slices.MaxFunc(list, func(a, b finding.Finding) int { return a.Severity.Compare(b.Severity) }).Severity
	}
	ranked := slices.SortedFunc(maps.Keys(worst), func(a, b finding.Object) int {
		return cmp.Or(worst[b].Compare(worst[a]), a.Compare(b))
	})

	objects := []Object{}
	for _, key := range first(ranked, maxObjects) {
		list := finding.Normalize(slices.Clone(findings[key]))
		object := Object{Object: key, Omitted: max(0, len(list)-maxFindings)}
		for _, f := range first(list, maxFindings) {
			object.Findings = append(object.Findings, Finding{Severity: f.Severity, Detail: clip(f.Detail(), maxDetailBytes)})
		}
		objects = append(objects, object)
	}
	return objects
}

// Resembles reports whether two overviews differ only in their time and in counts that change all the time.
func (o *Overview) Resembles(other *Overview) bool {
	return reflect.DeepEqual(o.steady(), other.steady())
}

func (o *Overview) steady() Overview {
	steady := Overview{Totals: o.Totals, Controllers: o.Controllers, Proxies: slices.Clone(o.Proxies), Objects: o.Objects, Census: o.Census}
	steady.Totals.Requests, steady.Totals.ServerErrors = 0, 0
	for i := range steady.Proxies {
		proxy := &steady.Proxies[i]
		proxy.Requests, proxy.ServerErrors, proxy.Pending = 0, 0, 0
	}
	return steady
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }

func clip(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "..."
}
