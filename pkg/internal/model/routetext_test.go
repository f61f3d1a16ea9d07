package model_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/model"
)

func FuzzAHostIsTheSameInParts(f *testing.F) {
	f.Add("shop.test", "/a", uint8(0), true)
	f.Add(`","routes":[{}]`, `/\"]},{`, uint8(3), false)
	f.Add("routes", "/<\x00\xff", uint8(1), true)
	f.Fuzz(func(t *testing.T, name, path string, count uint8, fallThrough bool) {
		host := &model.Host{Name: name, Aliases: []string{name}, FallThrough: fallThrough, Filters: []model.Filter{{Kind: "x", Config: []byte(`{"routes":[1]}`)}}}
		var texts []model.RouteText
		for i := range int(count) {
			host.Routes = append(host.Routes, model.Route{Match: model.Match{Path: model.PathMatch{Value: path}}, Nested: make([]model.Route, i%3)})
			texts = append(texts, host.Routes[i].Text())
		}
		whole := model.Encode(host)
		if diff := cmp.Diff(whole, model.EncodeHost(host, texts)); diff != "" {
			t.Errorf("Put together (-whole +parts):\n%s", diff)
		}
		rest, split := whole.SplitRoutes()
		if diff := cmp.Diff(texts, split); diff != "" {
			t.Errorf("Taken apart (-want +got):\n%s", diff)
		}
		if want, err := whole.Decode(); err == nil {
			want.(*model.Host).Routes = nil
			if got, err := rest.Decode(); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("The rest is %+v, %v; want %+v", got, err, want)
			}
		}
	})
}

func TestADigestCoversALongRouteAndAllocatesNothing(t *testing.T) {
	long := strings.Repeat("x", 5000)
	one, other := (&model.Route{Closed: long + "1"}).Text(), (&model.Route{Closed: long + "2"}).Text()
	allocations := testing.AllocsPerRun(1, func() {
		if one.Digest() == other.Digest() || one.ActionDigest() == other.ActionDigest() {
			t.Error("Routes that differ at their end have the same digest")
		}
	})
	if allocations > 0 {
		t.Errorf("The digests took %v allocations", allocations)
	}
}

func TestOnlyMatchAndOriginAreNoPartOfAnAction(t *testing.T) {
	others := map[string]model.Route{
		"Match": {Match: model.Match{Method: "GET"}}, "Origin": {Origin: model.Origin{Name: "a"}},
		"Nested": {Nested: []model.Route{{}}}, "Internal": {Internal: true}, "Closed": {Closed: "x"}, "Filters": {Filters: []model.Filter{{}}},
		"Backends": {Backends: []model.RouteBackend{{}}}, "Transport": {Transport: model.Transport{StreamRequest: true}},
	}
	plain := (&model.Route{}).Text()
	for field := range reflect.TypeFor[model.Route]().Fields() {
		other := new(others[field.Name]).Text()
		if same := other.ActionDigest() == plain.ActionDigest(); same != (field.Name == "Match" || field.Name == "Origin") || other.Digest() == plain.Digest() {
			t.Errorf("With another %s, having the same action is %v", field.Name, same)
		}
	}
}
