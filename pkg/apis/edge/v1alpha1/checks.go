package v1alpha1

import (
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/http/httpguts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"knative.dev/pkg/apis"
)

// The checks here pass a nil or empty value that stands for a default.

func all(faults ...*apis.FieldError) (errs *apis.FieldError) { return errs.Also(faults...) }

func must[T any](holds bool, value T, field, fix string) *apis.FieldError {
	if holds {
		return nil
	}
	return apis.ErrInvalidValue(strconv.Quote(fmt.Sprintf("%.80s", fmt.Sprint(value))), field, fix)
}

func each(field string, values []string, check func(value, field string) *apis.FieldError) (errs *apis.FieldError) {
	for i, value := range values {
		errs = errs.Also(check(value, apis.CurrentField).ViaFieldIndex(field, i))
	}
	return errs
}

func count(field string, entries, most int) *apis.FieldError {
	return must(1 <= entries && entries <= most, fmt.Sprint(entries, " entries"), field, fmt.Sprintf("write from 1 to %d", most))
}

func required(value, field string) *apis.FieldError {
	if value == "" {
		return apis.ErrMissingField(field)
	}
	return nil
}

func reference(ref *Reference, field string) *apis.FieldError {
	if ref == nil {
		return nil
	}
	return must(len(validation.IsDNS1123Subdomain(ref.Name)) == 0, ref.Name, "name", "write the name of an object in the policy's namespace").ViaField(field)
}

func positive(n *int32, field string) *apis.FieldError {
	if n == nil {
		return nil
	}
	return must(*n > 0, *n, field, "write 1 or more")
}

func notNegative(n *int32, field string) *apis.FieldError {
	if n == nil {
		return nil
	}
	return must(*n >= 0, *n, field, "write 0 or more")
}

func within(d *metav1.Duration, least, most time.Duration, field string) *apis.FieldError {
	if d == nil {
		return nil
	}
	return must(least <= d.Duration && d.Duration <= most, d.Duration, field, fmt.Sprintf("write from %v to %v", least, most))
}

func printable(text string) bool { return !strings.ContainsFunc(text, unicode.IsControl) }

func token(text string) bool { return httpguts.ValidHeaderFieldName(text) }

var framingHeaders = []string{"host", "connection", "content-length", "transfer-encoding", "upgrade"}

func headerName(name, field string) *apis.FieldError {
	return must(token(name) && !slices.Contains(framingHeaders, strings.ToLower(name)), name, field, "write the name of an ordinary header, such as X-User")
}

func optionalHeader(name, field string) *apis.FieldError {
	if name == "" {
		return nil
	}
	return headerName(name, field)
}

var pathShape = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)

func plainPath(path, field string) *apis.FieldError {
	return must(pathShape.MatchString(path), path, field, "write a path such as /oauth2/callback")
}

// webURL does not quote the URL, which may hold a password.
func webURL(text, field string) *apis.FieldError {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.Fragment != "" {
		return apis.ErrGeneric("it is not an http:// or https:// URL with a host and no user", field)
	}
	return nil
}

func hostPort(address, field string) *apis.FieldError {
	host, port, _ := net.SplitHostPort(address)
	number, _ := strconv.Atoi(port)
	return must(host != "" && 0 < number && number < 1<<16, address, field, "write host:port")
}

func network(text, field string) *apis.FieldError {
	_, err := ParseNetwork(text)
	return must(err == nil, text, field, "write an address, or a range such as 192.0.2.0/24")
}

// ParseNetwork reads an entry of IPRules.
func ParseNetwork(text string) (netip.Prefix, error) {
	if address, err := netip.ParseAddr(text); err == nil {
		text = fmt.Sprintf("%s/%d", text, address.BitLen())
	}
	prefix, err := netip.ParsePrefix(text)
	if prefix.Addr().Is4In6() {
		return netip.Prefix{}, fmt.Errorf("%s would match no client; write it as IPv4", text)
	}
	return prefix.Masked(), err
}
