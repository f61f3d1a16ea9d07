package router_test

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"lintel.dev/lintel/pkg/internal/exchange"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/router"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	os.Exit(m.Run())
}

func joined(separator string, most int, parts ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(parts), 0, most), func(s []string) string { return strings.Join(s, separator) })
}

var matches = rapid.Custom(func(t *rapid.T) model.Match {
	path := model.PathMatch{
		Type:  rapid.SampledFrom([]model.PathType{model.PathExact, model.PathSegments, model.PathPrefix, model.PathPattern}).Draw(t, "type"),
		Value: "/" + joined("", 3, "a", "b", "A", "/").Draw(t, "value"),
	}
	if path.Type == model.PathPattern {
		path.Value = rapid.SampledFrom([]string{"^", "^", ""}).Draw(t, "anchor") + path.Value +
			joined("", 2, "a?", "b*", "(a|/)", "$", "|/b", ".", "(?i:A)").Draw(t, "tail")
		path.IgnoreCase = rapid.Bool().Draw(t, "ignoreCase")
	}
	return model.Match{Path: path, Method: rapid.SampledFrom([]string{"", "", "GET", "PUT"}).Draw(t, "method")}
})

func naiveMatch(match model.Match, method, path string) bool {
	if match.Method != "" && match.Method != method {
		return false
	}
	switch value := match.Path.Value; match.Path.Type {
	case model.PathExact:
		return path == value
	case model.PathPrefix:
		return strings.HasPrefix(path, value)
	case model.PathSegments:
		return path == value || strings.HasPrefix(path, strings.TrimSuffix(value, "/")+"/")
	default:
		if match.Path.IgnoreCase {
			value = "(?i)" + value
		}
		return regexp.MustCompile(value).MatchString(path)
	}
}

func compile(t rapid.TB, match model.Match) *router.Rule {
	rule, err := router.Compile(match)
	if err != nil {
		t.Fatal(err)
	}
	return &rule
}

func TestRoutesAgreeWithANaiveMatcher(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(matches, 0, 24).Draw(t, "matches")
		var routes router.Routes[int]
		for i, match := range list {
			routes.Add(compile(t, match), i)
		}
		path := "/" + joined("", 5, "a", "b", "A", "/").Draw(t, "path")
		x := exchange.New(t.Context(), nil, nil)
		defer x.Release()
		x.Request.Method, x.Request.Path = "GET", []byte(path)
		got, found, err := routes.Match(x)
		if !found {
			got = -1
		}
		if want := slices.IndexFunc(list, func(m model.Match) bool { return naiveMatch(m, "GET", path) }); got != want || err != nil {
			t.Fatalf("got route %d (%v), want %d", got, err, want)
		}
	})
}

func TestHeaderAndQueryConditions(t *testing.T) {
	var routes router.Routes[string]
	anyPath := model.PathMatch{Type: model.PathPrefix, Value: "/"}
	routes.Add(compile(t, model.Match{Path: anyPath, Headers: []model.ValueMatch{{Name: "X-Plan", Value: "^go", Pattern: true}}}), "header")
	routes.Add(compile(t, model.Match{Path: anyPath, Query: []model.ValueMatch{{Name: "plan", Value: "a b"}}}), "query")
	for _, test := range []struct{ target, plan, want string }{
		{"/", "gold", "header"}, {"/?x=%&plan=a+b", "tin", "query"}, {"/?Plan=a+b", "tin", ""},
	} {
		x := exchange.New(t.Context(), nil, nil)
		_ = x.SetTarget([]byte(test.target))
		x.Request.Header.AddString("x-plan", test.plan)
		if got, _, _ := routes.Match(x); got != test.want {
			t.Errorf("%s with plan %s: got %q, want %q", test.target, test.plan, got, test.want)
		}
	}
}

func fitting(hosts *router.Hosts[string], name string) (all []string) {
	for {
		host, found, _ := hosts.Find([]byte(name), len(all))
		if !found {
			return all
		}
		all = append(all, host)
	}
}

func TestHostsAreFoundInOrder(t *testing.T) {
	var hosts router.Hosts[string]
	named := &model.Host{Name: "a.b.test"}
	for _, host := range []*model.Host{
		{Name: model.CatchAll}, {Name: "*.b.test"}, named,
		{Name: "exact-2", Aliases: []string{"a.b.test"}}, {Name: "exact-1", Aliases: []string{"a.b.test"}},
		{Name: "short", Aliases: []string{"*.test"}}, {Name: "long", Aliases: []string{".b.test"}},
		{Name: "start", Aliases: []string{"a.*"}}, {Name: "pattern", PatternAliases: []model.Pattern{{Source: `^a\.`}}},
	} {
		if err := hosts.Put(host, host.Name); err != nil {
			t.Fatal(err)
		}
	}
	if early := fitting(&hosts, "a.b.test"); early != nil {
		t.Errorf("before Publish: %v", early)
	}
	hosts.Publish()
	for name, want := range map[string]string{
		"a.b.test": "a.b.test long short start *.b.test pattern _", "x.y.b.test": "long short _", "b.test": "long short _", "other": "_",
		"x_1-y.b.test": "long short *.b.test _", "x~y.b.test": "long short _", "a" + strings.Repeat(".x", 4000) + ".test": "short start pattern _",
	} {
		if got := strings.Join(fitting(&hosts, name), " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
	hosts.Delete(named)
	hosts.Publish()
	if got := fitting(&hosts, "a.b.test")[0]; got != "exact-1" {
		t.Errorf("once the name is free it goes to %s, want exact-1", got)
	}
}
