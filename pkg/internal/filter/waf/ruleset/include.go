package ruleset

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	coreruleset "github.com/corazawaf/coraza-coreruleset/v4"
)

// Where ingress-nginx's image has the files that are built in here.
const (
	recommendedPath = "/etc/nginx/modsecurity/modsecurity.conf"
	corePath        = "/etc/nginx/owasp-modsecurity-crs/"
)

func (p *plan) include(s statement) error {
	file := strings.Join(s.arguments, " ")
	switch {
	case file == recommendedPath:
		return p.inline(s, "@coraza.conf-recommended")
	case file == corePath+"crs-setup.conf":
		return p.inline(s, "@crs-setup.conf.example")
	case file == corePath+"nginx-modsecurity.conf":
		err := p.inline(s, "@crs-setup.conf.example")
		p.includeCoreRules(s, "*.conf")
		return err
	case strings.HasPrefix(file, corePath+"rules/"):
		// The two files for a site's own exclusions are empty in ingress-nginx's image.
		if p.includeCoreRules(s, strings.TrimPrefix(file, corePath+"rules/")) || strings.Contains(file, "-EXCLUSION-RULES-") {
			return nil
		}
	}
	return s.fault("%.80q cannot be included: %v", file, errNoFiles)
}

// inline adds the directives of a built-in file as if they stood in place of s.
func (p *plan) inline(s statement, file string) error {
	text, err := fs.ReadFile(coreruleset.FS, file)
	if err != nil {
		return err
	}
	statements, err := split(string(text), s.Global)
	if err != nil {
		return err
	}
	// What the file asks for in vain is not the user's to hear about.
	defer func(remarks []Remark) { p.remarks = remarks }(p.remarks)
	for _, inner := range statements {
		inner.Position = s.Position
		switch {
		case inner.is("SecDefaultAction"):
			// These are the defaults already, and would displace the user's.
		case strings.Contains(inner.String(), "id:'200006'"):
			// ModSecurity's file lacks this rule, so users add it under the same id.
		case p.included[file] && directives[strings.ToLower(inner.name)].role == rule:
		default:
			if err := p.add(inner); err != nil {
				return err
			}
		}
	}
	p.included[file] = true
	return nil
}

// includeCoreRules reports whether the pattern fits any file of the core rule set.
func (p *plan) includeCoreRules(s statement, pattern string) bool {
	files, _ := fs.Glob(coreruleset.FS, "@owasp_crs/"+pattern)
	files = slices.DeleteFunc(files, func(file string) bool { return path.Ext(file) != ".conf" })
	for _, file := range files {
		if !p.included[file] {
			p.included[file] = true
			p.rules = append(p.rules, statement{s.Position, "Include", []string{file}})
		}
	}
	return len(files) > 0
}
