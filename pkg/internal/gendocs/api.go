package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

const routePolicyIntro = "# RoutePolicy\n\n" +
	"<!-- Generated from pkg/apis/edge/v1alpha1 by hack/update-docs.sh. Do not edit. -->\n\n" +
	"`apiVersion: edge.lintel.dev/v1alpha1`. Fields in bold are required. [Policies](../policies.md) has examples.\n"

// foreignTypes says how the types of other packages are written in YAML.
var foreignTypes = map[string]string{
	"string": "string", "bool": "boolean", "int32": "integer",
	"metav1.Duration": "duration", "resource.Quantity": "quantity",
	"gatewayv1.PolicyStatus":                              "Gateway API policy status",
	"gatewayv1.LocalPolicyTargetReferenceWithSectionName": "`group`, `kind`, `name`, `sectionName`",
}

// apiPage documents a kind from the comments on its Go types, which also make its CRD's descriptions.
type apiPage struct {
	declared map[string]declaredType
	// order lists the structs as they are first mentioned.
	order []string
}

type declaredType struct {
	doc  *ast.CommentGroup
	expr ast.Expr
}

func apiReference(dir, kind, intro string) (string, error) {
	page := &apiPage{declared: map[string]declaredType{}, order: []string{kind}}
	paths, err := filepath.Glob(filepath.Join(dir, "*_types.go"))
	if err != nil {
		return "", err
	}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return "", err
		}
		for _, decl := range file.Decls {
			if general, ok := decl.(*ast.GenDecl); ok && general.Tok == token.TYPE {
				spec := general.Specs[0].(*ast.TypeSpec)
				page.declared[spec.Name.Name] = declaredType{general.Doc, spec.Type}
			}
		}
	}
	if _, found := page.declared[kind]; !found {
		return "", fmt.Errorf("%s does not declare %s; run this from the repository's root", dir, kind)
	}
	var sections []string
	for len(sections) < len(page.order) { // Each section may add to the order.
		sections = append(sections, page.section(page.order[len(sections)]))
	}
	return intro + strings.Join(sections, ""), nil
}

func (p *apiPage) section(name string) string {
	var out strings.Builder
	declared := p.declared[name]
	fmt.Fprintf(&out, "\n## %s\n\n%s\n\n| Field | Type | Meaning |\n|---|---|---|\n", name, prose(declared.doc))
	for _, field := range declared.expr.(*ast.StructType).Fields.List {
		if len(field.Names) == 0 {
			continue // The type's and the object's metadata.
		}
		key, options, _ := strings.Cut(reflect.StructTag(strings.Trim(field.Tag.Value, "`")).Get("json"), ",")
		shown := "`" + key + "`"
		if options == "" {
			shown = "**" + shown + "**"
		}
		meaning := cmp.Or(prose(field.Doc), "See below.")
		if rest, named := strings.CutPrefix(meaning, field.Names[0].Name); named {
			meaning = "`" + key + "`" + rest
		}
		fmt.Fprintf(&out, "| %s | %s | %s |\n", shown, strings.Join(append([]string{p.typeOf(field.Type)}, bounds(field.Doc)...), ", "), meaning)
	}
	return out.String()
}

func (p *apiPage) typeOf(expr ast.Expr) string {
	switch e := expr.(type) {
	case *ast.StarExpr:
		return p.typeOf(e.X)
	case *ast.ArrayType:
		return "list of " + p.typeOf(e.Elt)
	}
	name := types.ExprString(expr)
	declared, ours := p.declared[name]
	if !ours {
		return cmp.Or(foreignTypes[name], name)
	}
	if choices := marker(declared.doc, "Enum"); choices != "" {
		return "`" + strings.ReplaceAll(choices, ";", "` or `") + "`"
	}
	if _, isStruct := declared.expr.(*ast.StructType); !isStruct {
		return p.typeOf(declared.expr)
	}
	if !slices.Contains(p.order, name) {
		p.order = append(p.order, name)
	}
	return fmt.Sprintf("[%s](#%s)", name, strings.ToLower(name))
}

// prose returns a comment on one line, without the generators' markers.
func prose(doc *ast.CommentGroup) string {
	lines := slices.DeleteFunc(strings.Split(doc.Text(), "\n"), func(line string) bool { return line == "" || line[0] == '+' })
	return strings.ReplaceAll(strings.Join(lines, " "), "|", `\|`)
}

func bounds(doc *ast.CommentGroup) []string {
	var found []string
	for _, bound := range [][2]string{{"Minimum", "at least "}, {"MinItems", "at least "}, {"Maximum", "at most "}, {"MaxItems", "at most "}} {
		if value := marker(doc, bound[0]); value != "" {
			found = append(found, bound[1]+value)
		}
	}
	return found
}

func marker(doc *ast.CommentGroup, name string) string {
	_, rest, _ := strings.Cut(doc.Text(), "+kubebuilder:validation:"+name+"=")
	value, _, _ := strings.Cut(rest, "\n")
	return value
}
