package snippet

// sections is the whole grammar, in the order of the reference and of the hooks.
// Scripts and tables come last, since the others add steps and variables to them.
var sections = []*section{
	&locationSection, &passSection, &authSection, &accessSection, &limitSection,
	&headerSection, &backendHeaderSection, &transportSection, &tlsSection, &clientSection,
	&cacheSection, &bodySection, &errorSection, &logSection,
	&serverSection, &streamSection,
	&scriptSection, &tableSection,
}

// grammar is the sections, with their directives by name. Readers and builders
// are handed it, since the declarations refer to them in turn.
type grammar struct {
	sections   []*section
	directives map[string][]*directive
}

var wholeGrammar = newGrammar(sections)

func newGrammar(sections []*section) *grammar {
	g := &grammar{sections: sections, directives: map[string][]*directive{}}
	for _, s := range sections {
		for i := range s.directives {
			d := &s.directives[i]
			g.directives[d.name()] = append(g.directives[d.name()], d)
		}
	}
	return g
}

func (g *grammar) lookup(name string, in Context) *directive {
	for _, d := range g.directives[name] {
		if d.in&in != 0 {
			return d
		}
	}
	return nil
}
