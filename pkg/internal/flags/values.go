package flags

import (
	"errors"
	"fmt"
	"math"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/translate"
)

type objectName types.NamespacedName

func (*objectName) Type() string { return "namespace/name" }

func (n *objectName) String() string {
	if n.Name == "" {
		return ""
	}
	return types.NamespacedName(*n).String()
}

func (n *objectName) Set(text string) error {
	namespace, name, _ := strings.Cut(text, "/")
	if text != "" && (namespace == "" || name == "" || strings.Contains(name, "/")) {
		return errors.New("write it as NAMESPACE/NAME")
	}
	*n = objectName{Namespace: namespace, Name: name}
	return nil
}

type port uint16

func (*port) Type() string     { return "port" }
func (p *port) String() string { return strconv.Itoa(int(*p)) }

func (p *port) Set(text string) error {
	number, err := strconv.ParseUint(text, 10, 16)
	if err != nil || number == 0 {
		return errors.New("a port is a number from 1 to 65535")
	}
	*p = port(number)
	return nil
}

type address netip.Addr

func (*address) Type() string { return "ip" }

func (a *address) String() string {
	text, _ := netip.Addr(*a).MarshalText() // It cannot fail, and gives "" for no address.
	return string(text)
}

func (a *address) Set(text string) error {
	if (*netip.Addr)(a).UnmarshalText([]byte(text)) != nil {
		return errors.New("give an IP address with no port, such as 127.0.0.1 or 0.0.0.0")
	}
	return nil
}

type seconds time.Duration

func (*seconds) Type() string     { return "seconds" }
func (s *seconds) String() string { return strconv.Itoa(int(time.Duration(*s) / time.Second)) }

func (s *seconds) Set(text string) error {
	number, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("give a whole number of seconds, with no unit")
	}
	*s = seconds(time.Duration(number) * time.Second)
	return nil
}

// list is a comma-separated list. Giving the flag again replaces it.
type list []string

func (*list) Type() string     { return "list" }
func (l *list) String() string { return strings.Join(*l, ",") }

func (l *list) Set(text string) error {
	*l = strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
	return nil
}

// buckets are a histogram's upper bounds. Giving the flag again appends to them.
type buckets []float64

func (*buckets) Type() string { return "numbers" }

func (b *buckets) String() string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint([]float64(*b)), "[]"), " ", ",")
}

func (b *buckets) Set(text string) error {
	for field := range strings.SplitSeq(text, ",") {
		bound, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || math.IsNaN(bound) {
			return fmt.Errorf("%q is not a number", field)
		}
		if len(*b) > 0 && bound <= (*b)[len(*b)-1] {
			return errors.New("each bucket must be greater than the one before it")
		}
		*b = append(*b, bound)
	}
	return nil
}

type selector struct{ target *labels.Selector }

func (selector) Type() string { return "selector" }

func (s selector) String() string {
	if *s.target == nil {
		return ""
	}
	return (*s.target).String()
}

func (s selector) Set(text string) (err error) {
	*s.target = nil
	if text != "" {
		*s.target, err = labels.Parse(text)
	}
	return err
}

type ownership translate.HostOwnership

func (*ownership) Type() string     { return "shared|namespace" }
func (o *ownership) String() string { return string(*o) }

func (o *ownership) Set(text string) error {
	if value := translate.HostOwnership(text); value != translate.HostsShared && value != translate.HostsByNamespace {
		return fmt.Errorf("choose %s or %s", translate.HostsShared, translate.HostsByNamespace)
	}
	*o = ownership(text)
	return nil
}

// negation is a switch that turns its target off.
type negation struct{ target *bool }

func (negation) Type() string     { return "bool" }
func (n negation) String() string { return strconv.FormatBool(!*n.target) }

func (n negation) Set(text string) error {
	on, err := strconv.ParseBool(text)
	if err != nil {
		return errors.New("choose true or false")
	}
	*n.target = !on
	return nil
}

// credential forgets its value, which therefore cannot reach a log.
type credential struct{}

func (credential) Type() string     { return "string" }
func (credential) String() string   { return "" }
func (credential) Set(string) error { return nil }
