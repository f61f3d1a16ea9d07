package ruleset

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func compile(t *testing.T, source Source) *Set {
	t.Helper()
	set, err := source.Compile()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = set.Close() })
	return set
}

// verdict returns the status that the rules give a request, or 0.
func verdict(set *Set, target string) int {
	tx := set.NewTransaction()
	defer func() { _ = tx.Close() }()
	tx.ProcessURI(target, "GET", "HTTP/1.1")
	tx.AddRequestHeader("Host", "shop.test")
	tx.AddRequestHeader("User-Agent", "test")
	tx.ProcessRequestHeaders()
	_, _ = tx.ProcessRequestBody()
	if by := tx.Interruption(); by != nil {
		return by.Status
	}
	return 0
}

const on = "SecRuleEngine On\n"

func deny(id, status int) string {
	return fmt.Sprintf("SecRule ARGS:q \"@pm bad\" \"id:%d,phase:1,deny,status:%d\"\n", id, status)
}

func TestDirectivesMeanWhatTheyDoInModSecurity(t *testing.T) {
	for about, c := range map[string]struct {
		source Source
		want   int
	}{
		"rules only detect by default":       {Source{Route: deny(1, 401)}, 0},
		"the route's rules run first":        {Source{Route: deny(1, 401), Global: on + deny(2, 402)}, 401},
		"the route's settings win":           {Source{Route: "SecRuleEngine Off", Global: on + deny(2, 402)}, 0},
		"a later setting beats the included": {Source{Route: IncludeRecommended + "\n" + on + deny(1, 401), Global: IncludeRecommended}, 401},
		"a removal reaches later rules":      {Source{Route: "SecRuleRemoveById 1", Global: on + deny(1, 401) + deny(2, 402)}, 402},
		"an update reaches later rules":      {Source{Route: `SecRuleUpdateTargetById 1 "!ARGS:q"`, Global: on + deny(1, 401)}, 0},
		"an update names several rules":      {Source{Route: `SecRuleUpdateActionById 1 2 "pass"`, Global: on + deny(1, 401) + deny(2, 402)}, 0},
		"quotes are optional":                {Source{Route: on + "SecRule\t\"ARGS\"  bad id:1,deny,status:401"}, 401},
		"lines continue and chain": {Source{Route: on + `SecRule ARGS "@streq bad" \
			# a comment
			"id:1,deny,\
			status:401,chain"
			SecRule REQUEST_METHOD "@streq GET"`}, 401},
		"the route's default action wins": {Source{
			Route:  `SecDefaultAction "phase:2,deny,status:401"`,
			Global: on + `SecDefaultAction "phase:2,deny,status:402"` + "\n" + `SecRule ARGS "bad" "id:1,phase:2,block"`,
		}, 401},
		"an update of no rule is passed over": {Source{Route: on + `SecRuleUpdateTargetById 7 "!ARGS:q"` + "\n" + deny(1, 401)}, 401},
		"patterns may look around": {Source{Route: on + `SecRule ARGS:r "@rx ^(?!good)(b.)" "id:1,deny,status:401,capture,chain"
			SecRule TX:1 "!^(?!ba)"`}, 401},
		"a phrase that is also a selector": {Source{Route: on + `SecRule ARGS:/bad/ "x" "id:2,pass"` + "\n" + deny(1, 401)}, 401},
	} {
		t.Run(about, func(t *testing.T) {
			set := compile(t, c.source)
			if bad, good := verdict(set, "/?q=BAD&r=bad"), verdict(set, "/?q=good"); bad != c.want || good != 0 {
				t.Errorf("the statuses are %d and %d, want %d and 0", bad, good, c.want)
			}
		})
	}
}

func TestCoreRulesLoadOnceHoweverTheyAreIncluded(t *testing.T) {
	set := compile(t, Source{
		Route: on + "SecRuleRemoveByTag attack-xss\n" + "Include " + corePath + "crs-setup.conf\n" +
			"Include " + corePath + "rules/REQUEST-900-EXCLUSION-RULES-BEFORE-CRS.conf\nInclude " + corePath + "rules/*.conf",
		Global: IncludeRecommended + "\n" + IncludeCoreRules,
	})
	for target, want := range map[string]int{"/?q=tea": 0, "/?q=1'%20OR%20'1'='1": 403, "/?q=%3Cscript%3E": 0} {
		if got := verdict(set, target); got != want {
			t.Errorf("%s gets %d, want %d", target, got, want)
		}
	}
	if len(set.Remarks) > 0 {
		t.Errorf("the built-in files drew remarks: %v", set.Remarks)
	}
}

func TestWhatCannotBeInspectedIsRefused(t *testing.T) {
	set := compile(t, Source{Route: IncludeRecommended + "\n" + on + deny(1, 401) + `SecRule ARGS:slow "^(?=x)(x+x+)+y" "id:2,phase:1,pass"`})
	for about, target := range map[string]string{
		"a pattern that runs away": "/?slow=" + strings.Repeat("x", 100),
		"too many arguments":       "/?" + strings.Repeat("q=good&", 2000) + "q=bad",
	} {
		if verdict(set, target) == 0 {
			t.Errorf("%s: the request was admitted", about)
		}
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	file := filepath.Join(t.TempDir(), "words")
	if err := os.WriteFile(file, []byte("SecMarker x\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		`SecRuel ARGS "x" "id:2"`:             "is not a directive",
		`SecRule ARGS "x`:                     "not closed",
		`SecRule ARGS "(" "id:2"`:             "missing closing )",
		`SecAction "id:2,setvar:ip.count=+1"`: "collection TX",
		`SecRule ARGZ "x" "id:2"`:             "unknown variable",
		`SecRule ARGS "x" "id:1"`:             "duplicated rule id",
		"SecRule `":                           "not complete",
		`SecRequestBodyLimit 0`:               "takes a number",
		`SecRule ARGS "` + strings.Repeat("x", 70_000) + `" "id:2"`: "longer than",
		`SecIgnoreRuleCompilationErrors On`:                         "is not a directive",
		`SecRemoteRules key http://127.0.0.1:1/`:                    "is not a directive",
		`Include ` + file:                                           "no files",
		`Include ` + corePath + `rules/../../../..` + file:          "no files",
		`SecRule ARGS "@pmFromFile ` + file + `" "id:2"`:            "no files",
		`SecRule ARGS "@ipMatchFromFile ` + file + `" "id:2"`:       "no files",
		`SecRule ARGS "@pmFromFile ruleset.go" "id:2"`:              "no files",
		`SecRule ARGS "!@inspectFile ` + file + `" "id:2"`:          "@inspectFile is not supported",
		`SecRule REMOTE_ADDR "@rbl list.test" "id:2"`:               "@rbl is not supported",
		`SecRule REMOTE_ADDR "@geoLookup" "id:2"`:                   "@geoLookup is not supported",
		`SecAction "id:2,SetEnv:a=b"`:                               "setenv is not supported",
		`SecRuleUpdateActionById 1 "exec:` + file + `"`:             "exec is not supported",
	} {
		_, err := Source{Global: deny(1, 403) + "# a comment\n" + line + "\n" + on}.Compile()
		fault, _ := errors.AsType[*DirectiveError](err)
		if fault == nil || fault.Position != (Position{Global: true, Line: 3}) || !strings.Contains(fault.Message, want) {
			t.Errorf("%.60s: error = %v, want %q on line 3", line, err, want)
		}
	}
}

func TestLogDirectivesWriteNoFiles(t *testing.T) {
	dir := t.TempDir()
	set := compile(t, Source{Route: strings.ReplaceAll(`SecAuditEngine On
		SecAuditLog DIR/audit
		SecAuditLogType Concurrent
		SecAuditLogStorageDir DIR
		SecDebugLog DIR/debug`, "DIR", dir)})
	tx := set.NewTransaction()
	tx.ProcessRequestHeaders()
	tx.ProcessLogging()
	if files, err := os.ReadDir(dir); err != nil || len(files) > 0 || len(set.Remarks) != 4 {
		t.Errorf("files = %v, %v and remarks = %v, want no files and 4 remarks", files, err, set.Remarks)
	}
}

// What Coraza reads must be one whole line, or it could see a directive that was never checked.
func FuzzSplit(f *testing.F) {
	f.Add(on + deny(1, 403))
	f.Add("SecRule ARGS \\\n \"a\\\"b\" id:1\nSecMarker `")
	f.Fuzz(func(t *testing.T, text string) {
		statements, _ := split(text, false)
		for _, s := range statements {
			line := strings.TrimSpace(s.String())
			if strings.Contains(line, "\n") || strings.HasSuffix(line, `\`) || strings.HasSuffix(line, "`") {
				t.Errorf("%q is not one whole line", line)
			}
		}
	})
}
