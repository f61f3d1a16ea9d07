package model

import (
	"crypto/sha256"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

// RouteText is a route as it stands in the body of its host. With it, a host of thousands
// of routes is put together, and taken apart, without encoding those that did not change.
type RouteText string

// Digest identifies some text within one process.
type Digest [16]byte

// Text returns the route's encoding.
func (r *Route) Text() RouteText { return RouteText(marshal(r)) }

// EncodeHost is Encode for a host whose routes are given apart.
func EncodeHost(host *Host, routes []RouteText) Entry {
	// The routes and FallThrough are the last fields.
	head := *host
	head.Routes, head.FallThrough = nil, false
	body := marshal(&head)
	size := len(`,"routes":[],"fallThrough":true`)
	for _, route := range routes {
		size += len(route) + 1
	}
	body = slices.Grow(body[:len(body)-1], size)
	before := `,"routes":[`
	for _, route := range routes {
		body, before = append(append(body, before...), route...), ","
	}
	if len(routes) > 0 {
		body = append(body, ']')
	}
	if host.FallThrough {
		body = append(body, `,"fallThrough":true`...)
	}
	body = append(body, '}')
	return Entry{Key: host.Key(), Hash: HashOf(body), Body: body}
}

// SplitRoutes returns the entry of a host without its routes, and those. Neither part has been checked.
func (e Entry) SplitRoutes() (Entry, []RouteText) {
	if e.Key.Kind != KindHost {
		return e, nil
	}
	list := gjson.Get(string(e.Body), "routes")
	if !list.IsArray() {
		return e, nil
	}
	var routes []RouteText
	for _, route := range list.ForEach {
		routes = append(routes, RouteText(route.Raw))
	}
	e.Body = slices.Concat(e.Body[:list.Index], []byte("null"), e.Body[list.Index+len(list.Raw):])
	return e, routes
}

// Decode returns the route.
func (t RouteText) Decode() (*Route, error) {
	route := &Route{}
	return route, json.Unmarshal([]byte(t), route)
}

// Digest is equal for routes that are.
func (t RouteText) Digest() Digest { return digestOf(string(t)) }

// ActionDigest is equal for routes that differ in no more than their Match and Origin.
func (t RouteText) ActionDigest() Digest {
	parts := make([]string, 0, 16)
	for name, value := range gjson.Parse(string(t)).ForEach {
		if name.Str != "match" && name.Str != "origin" {
			parts = append(parts, name.Raw, value.Raw)
		}
	}
	return digestOf(parts...)
}

// digestOf goes through a buffer on the stack, since to convert the text would copy it to the heap.
func digestOf(parts ...string) Digest {
	var buffer [1024]byte
	hash := sha256.New()
	for _, part := range parts {
		for part != "" {
			n := copy(buffer[:], part)
			hash.Write(buffer[:n])
			part = part[n:]
		}
	}
	return Digest(hash.Sum(buffer[:0]))
}
