package exchange

// Variables are the values that filters and patterns leave for templates.
type Variables struct {
	// Groups holds $1 to $9, at those indexes.
	Groups [10][]byte
	named  []variable
	// sources compute further variables on first use.
	sources []VariableSource
}

type variable struct {
	name  string
	value []byte
}

// VariableSource computes variables that few requests need.
type VariableSource interface {
	// Variable returns a value that lasts as long as the exchange.
	Variable(x *Exchange, name string) (value []byte, known bool)
}

// Set gives a variable a value, which must last as long as the exchange.
func (v *Variables) Set(name string, value []byte) {
	for i := range v.named {
		if v.named[i].name == name {
			v.named[i].value = value
			return
		}
	}
	v.named = append(v.named, variable{name, value})
}

// AddSource makes the variables of a source available.
func (v *Variables) AddSource(source VariableSource) { v.sources = append(v.sources, source) }

// Variable returns what was set under a name, or what a source has for it.
func (x *Exchange) Variable(name string) []byte {
	for _, known := range x.Vars.named {
		if known.name == name {
			return known.value
		}
	}
	if len(x.Vars.sources) == 0 {
		return nil
	}
	x.Vars.Set(name, nil) // ends a cycle of variables that refer to each other
	for _, source := range x.Vars.sources {
		if value, known := source.Variable(x, name); known {
			x.Vars.Set(name, value)
			return value
		}
	}
	return nil
}

func (v *Variables) copyFrom(other *Variables, owner *Exchange) {
	for i, group := range other.Groups {
		v.Groups[i] = owner.Keep(group)
	}
	for _, known := range other.named {
		v.named = append(v.named, variable{known.name, owner.Keep(known.value)})
	}
	v.sources = append(v.sources, other.sources...)
}
