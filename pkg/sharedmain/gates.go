package sharedmain

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"
)

const gatesFlag = "feature-gates"

// Gate declares a feature gate, which --feature-gates=NAME=true,OTHER=false sets.
// Like the functions of pflag, it returns where the value will be once the flags are parsed.
func Gate(flags *pflag.FlagSet, name string, enabled bool) *bool {
	gatesOf(flags)[name] = &enabled
	return &enabled
}

// Gates returns every gate with its value, as --feature-gates takes them.
func Gates(flags *pflag.FlagSet) string { return gatesOf(flags).String() }

// gates is the value of --feature-gates.
type gates map[string]*bool

func gatesOf(flags *pflag.FlagSet) gates {
	if flags.Lookup(gatesFlag) == nil {
		flags.Var(gates{}, gatesFlag, "Features to turn on or off, as NAME=true,OTHER=false.")
	}
	return flags.Lookup(gatesFlag).Value.(gates)
}

func (g gates) Set(list string) error {
	for pair := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		name, value, _ := strings.Cut(pair, "=")
		gate, known := g[name]
		if !known {
			return fmt.Errorf("unknown feature gate %q; this program has %q", name, slices.Sorted(maps.Keys(g)))
		}
		enabled, err := strconv.ParseBool(value)
		if err != nil {
			return fmt.Errorf("write %s=true or %[1]s=false", name)
		}
		*gate = enabled
	}
	return nil
}

func (g gates) String() string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(g)) {
		pairs = append(pairs, name+"="+strconv.FormatBool(*g[name]))
	}
	return strings.Join(pairs, ",")
}

func (gates) Type() string { return "gates" }
