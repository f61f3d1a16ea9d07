package snippet

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"lintel.dev/lintel/pkg/internal/filter/variables"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/nginxconf"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// tables are the definitions of the http-snippet, which every request has.
var tables = new(list[variables.Definition])

var tableSection = section{
	title: "Tables",
	directives: []directive{
		{
			syntax: "map TEXT $NAME {}", in: HTTP, declares: true, read: table(readMap),
			doc: "Defines a variable by exact keys, then wildcards (with `hostnames`), then `~` and `~*` patterns in order, then `default`.",
		},
		{
			syntax: "geo [$ADDRESS] $NAME {}", in: HTTP, declares: true, read: table(readGeo),
			doc: "Defines a variable by the narrowest network that holds the client's address, or else `default`.",
		},
		{
			syntax: "split_clients TEXT $NAME {}", in: HTTP, declares: true, read: table(readSplit),
			doc: "Defines a variable by percentages of a hash. The hash is nginx's, so clients keep their shares.",
		},
	},
	route: (*builder).finishDefinitions,
	host:  (*builder).finishDefinitions,
}

// Tables returns the filter that gives every request the variables of an http-snippet.
func (s *Snippet) Tables() variables.Config {
	return variables.Config{Definitions: tables.at(levelOf(s))}
}

func (b *builder) finishDefinitions() {
	if all := slices.Concat(definitions.all(b.scope), b.definitions); len(all) > 0 {
		b.add(variables.Config{Definitions: all})
	}
}

// table reads the head of a definition, and hands each line of it to readEntry.
func table(readEntry func(*reader, *variables.Definition, nginxconf.Directive) error) func(*reader) error {
	return func(r *reader) (err error) {
		definition := variables.Definition{Subject: variable("remote_addr")}
		if definition.Name, err = r.target(); err != nil {
			return err
		}
		r.warnOfCopy(definition.Name)
		if len(r.Args) > 1 {
			if definition.Subject, err = r.openTemplate(r.Args[0]); err != nil {
				return err
			}
		}
		for _, entry := range r.Block {
			if entry.Name == "include" || entry.HasBlock {
				err = errors.New("a table holds only keys and values, and reads no files")
			} else {
				err = readEntry(r, &definition, entry)
			}
			if err != nil {
				return &value.Error{Line: entry.Line, Message: err.Error()}
			}
		}
		if definition.Map == nil && definition.Geo == nil && definition.Split == nil {
			definition.Map = &variables.Map{}
		}
		tables.add(r.into, definition)
		return nil
	}
}

var errNoPair = errors.New("an entry is not a key and one value")

func readMap(r *reader, definition *variables.Definition, entry nginxconf.Directive) error {
	if definition.Map == nil {
		definition.Map = &variables.Map{Keys: map[string]model.Template{}}
	}
	m := definition.Map
	switch {
	case entry.Name == "hostnames" && len(entry.Args) == 0:
		m.Hostnames = true
		return nil
	case entry.Name == "volatile" && len(entry.Args) == 0:
		r.differs("a volatile map is still computed only once for each request", "use a second map where the first one's subject has changed")
		return nil
	case len(entry.Args) != 1:
		return errNoPair
	}
	result, err := r.openTemplate(entry.Args[0])
	if err != nil {
		return err
	}
	p, err := markedPattern(entry.Name)
	switch key := strings.ToLower(strings.TrimPrefix(entry.Name, `\`)); {
	case err != nil:
		return err
	case p != nil:
		m.Patterns = append(m.Patterns, variables.PatternCase{Pattern: *p, Value: result})
	case entry.Name == "default":
		m.Default = result
	case m.Hostnames && strings.HasPrefix(key, "."):
		m.Keys[key[1:]], m.Keys["*"+key] = result, result
	default:
		m.Keys[key] = result
	}
	return nil
}

func readGeo(_ *reader, definition *variables.Definition, entry nginxconf.Directive) error {
	if definition.Geo == nil {
		definition.Geo = &variables.Geo{Networks: map[netip.Prefix]string{}}
	}
	geo := definition.Geo
	switch {
	case slices.Contains([]string{"ranges", "proxy", "proxy_recursive"}, entry.Name):
		return fmt.Errorf("%s is not supported; list networks, and trust proxies with proxy-real-ip-cidr", entry.Name)
	case len(entry.Args) != 1:
		return errNoPair
	case entry.Name == "default":
		geo.Default = entry.Args[0]
		return nil
	case entry.Name == "delete":
		deleted, err := value.Network.Parse(entry.Args[0])
		delete(geo.Networks, deleted)
		return err
	}
	network, err := value.Network.Parse(entry.Name)
	geo.Networks[network] = entry.Args[0]
	return err
}

func readSplit(_ *reader, definition *variables.Definition, entry nginxconf.Directive) error {
	if definition.Split == nil {
		definition.Split = &variables.Split{}
	}
	split := definition.Split
	if len(entry.Args) != 1 {
		return errNoPair
	}
	if entry.Name == "*" {
		split.Rest = entry.Args[0]
		return nil
	}
	number, marked := strings.CutSuffix(entry.Name, "%")
	percent, err := strconv.ParseFloat(number, 64)
	if valid := marked && err == nil && percent > 0 && percent <= 100; !valid {
		return value.Not(entry.Name, "a percentage")
	}
	split.Shares = append(split.Shares, variables.Share{Size: uint32(math.Round(percent * variables.WholeShare / 100)), Value: entry.Args[0]})
	var total uint32
	for _, share := range split.Shares {
		total += share.Size
	}
	if total > variables.WholeShare {
		return errors.New("the shares add up to more than 100%")
	}
	return nil
}
