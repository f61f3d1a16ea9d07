package dataplane

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"time"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
)

// unit is what the proxy keeps of a resource.
type unit struct {
	// hash is that of the last entry that could be read. A change of secret
	// rebuilds from its body, which is kept only if it reads one.
	hash  model.Hash
	body  []byte
	holds *holds
	host  *host
}

// buildOrder has each kind after those that it refers to.
var buildOrder = []model.Kind{model.KindSecret, model.KindBackend, model.KindSettings, model.KindHost, model.KindListener}

func byBuildOrder(a, b model.Key) int {
	return cmp.Or(slices.Index(buildOrder, a.Kind)-slices.Index(buildOrder, b.Kind), a.Compare(b))
}

// Apply implements model.Receiver. It neither keeps nor changes the bodies of the entries.
func (p *Proxy) Apply(delta model.Delta) []model.Rejection {
	p.mu.Lock()
	defer p.mu.Unlock()
	put, gone := p.changes(delta)
	type release struct {
		key  model.Key
		held *holds
	}
	var rejections []model.Rejection
	var released []release
	for _, key := range gone {
		if key.Kind == model.KindSecret {
			delete(p.secrets, key.Name)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(put), byBuildOrder) {
		if key.Kind != model.KindSecret {
			p.certificates.Publish() // settings take effect as they are built
		}
		if p.units[key] == nil {
			p.units[key] = &unit{}
		}
		released = append(released, release{key, p.build(p.units[key], put[key])})
		rejections = append(rejections, p.rejected[key]...)
	}
	// New hosts show before what only old ones used is taken away.
	p.certificates.Publish()
	for _, key := range gone {
		if key.Kind == model.KindHost {
			p.deleteHost(p.units[key])
		}
	}
	p.counts.hosts.Publish()
	for _, set := range p.hostSets {
		set.publish()
	}
	for _, key := range gone {
		released = append(released, release{key, p.units[key].holds})
	}
	for _, r := range released {
		p.release(r.key, r.held)
	}
	for _, key := range gone {
		p.remove(key)
	}
	p.certificates.Publish()

	if delta.Snapshot {
		p.stage = max(p.stage, serving)
	}
	p.joinListeners()
	rejections = append(rejections, p.bindListeners()...)
	p.account(delta.Snapshot, slices.AppendSeq(gone, maps.Keys(put)), rejections)
	return rejections
}

// changes returns what to build and what to remove, without what stays the same
// and with the readers of secrets that do not.
func (p *Proxy) changes(delta model.Delta) (put map[model.Key]model.Entry, gone []model.Key) {
	put = map[model.Key]model.Entry{}
	leaving := map[model.Key]bool{}
	if delta.Snapshot {
		for key := range p.units {
			leaving[key] = true
		}
	}
	for _, key := range delta.Delete {
		if p.units[key] != nil {
			leaving[key] = true
		}
	}
	for _, entry := range delta.Put {
		delete(leaving, entry.Key)
		if known := p.units[entry.Key]; known == nil || known.hash != entry.Hash || p.rejected[entry.Key] != nil {
			put[entry.Key] = entry
		}
	}
	gone = slices.Collect(maps.Keys(leaving))
	for _, changed := range slices.Concat(gone, slices.Collect(maps.Keys(put))) {
		if changed.Kind != model.KindSecret {
			continue
		}
		for reader := range p.readers[changed.Name] {
			if _, building := put[reader]; !building && !leaving[reader] {
				put[reader] = model.Entry{Key: reader, Hash: p.units[reader].hash, Body: p.units[reader].body}
			}
		}
	}
	return put, gone
}

// build compiles an entry into its unit, and returns what the version that it
// replaced was holding.
func (p *Proxy) build(u *unit, entry model.Entry) (replaced *holds) {
	env := p.newEnv(entry.Key)
	env.hash = entry.Hash
	defer func() {
		if cause := recover(); cause != nil {
			env.reject(model.Origin{}, fmt.Errorf("internal error: %v", cause))
			replaced = env.holds
		}
		if delete(p.rejected, entry.Key); env.rejections != nil {
			p.rejected[entry.Key] = env.rejections
		}
		env.finish()
	}()
	resource, routes, err := p.decode(u, entry)
	if err != nil {
		env.reject(model.Origin{}, err)
		return nil
	}
	switch resource := resource.(type) {
	case *model.Secret:
		p.secrets[resource.Name] = resource
		p.certificates.Put(resource.Name, soleOwner, newCertificate(resource))
	case *model.Backend:
		if p.recorder != nil {
			resource.HealthCheck = nil // explaining sends nothing
		}
		p.upstream.Put(resource)
	case *model.Settings:
		p.putSettings(resource, env)
	case *model.Host:
		p.putHost(u, resource, routes, env)
	case *model.Listener:
		p.putListener(resource, env)
	}
	replaced, u.hash, u.body, u.holds = u.holds, entry.Hash, nil, env.holds
	if len(env.holds.secrets) > 0 {
		u.body = bytes.Clone(entry.Body)
	}
	return replaced
}

// decode returns the routes of a host apart from it.
func (p *Proxy) decode(u *unit, entry model.Entry) (model.Resource, []routeSource, error) {
	entry, texts := entry.SplitRoutes()
	resource, err := entry.Decode()
	if err != nil || len(texts) == 0 {
		return resource, nil, err
	}
	var last *router.Routes[*route]
	if u.host != nil && p.recorder == nil {
		last = u.host.table
	}
	routes, err := readRoutes(texts, last)
	return resource, routes, err
}

func (p *Proxy) remove(key model.Key) {
	delete(p.units, key)
	delete(p.rejected, key)
	switch key.Kind {
	case model.KindSecret:
		p.certificates.Delete(key.Name, soleOwner)
	case model.KindBackend:
		p.upstream.Delete(key.Name)
	case model.KindSettings:
		p.putSettings(&model.Settings{}, p.newEnv(key))
	case model.KindListener:
		p.deleteListener(key.Name)
	case model.KindHost: // went with the other changes to its set
	}
}

// account logs a change's rejections, and counts it as nginx counts a reload:
// endpoints and certificates need none.
func (p *Proxy) account(snapshot bool, changed []model.Key, rejections []model.Rejection) {
	for _, rejection := range rejections {
		p.options.Logger.Error("Cannot serve a resource as written", zap.Stringer("resource", rejection.Key),
			zap.String("namespace", rejection.Origin.Namespace), zap.String("name", rejection.Origin.Name),
			zap.String("reason", rejection.Reason))
	}
	structural := func(key model.Key) bool { return key.Kind != model.KindBackend && key.Kind != model.KindSecret }
	if !snapshot && !slices.ContainsFunc(changed, structural) {
		return
	}
	loads := *p.loads.Load()
	for _, key := range slices.DeleteFunc(changed, func(key model.Key) bool { return !structural(key) }) {
		loads.Hash ^= p.digests[key]
		delete(p.digests, key)
		if u := p.units[key]; u != nil {
			digest := fnv.New64a()
			_, _ = digest.Write([]byte(u.hash))
			p.digests[key] = digest.Sum64()
			loads.Hash ^= digest.Sum64()
		}
	}
	if loads.LastOK = len(rejections) == 0; loads.LastOK {
		loads.Succeeded, loads.LastSuccess = loads.Succeeded+1, time.Now()
	} else {
		loads.Failed++
	}
	p.loads.Store(&loads)
}
