// Package envflag lets the environment set any flag.
package envflag

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/pflag"
)

// serviceLink matches what the kubelet puts in LINTEL_X_PORT when the namespace has a Service named lintel-x.
var serviceLink = regexp.MustCompile(`^(tcp|udp|sctp)://`)

// Apply sets each flag that the command line left alone from its variable: --http-port from LINTEL_HTTP_PORT.
// Call it after parsing. An empty variable counts as unset.
func Apply(flags *pflag.FlagSet) error {
	var errs []error
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "LINTEL_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(name)
		if flag.Changed || value == "" || strings.HasSuffix(name, "_PORT") && serviceLink.MatchString(value) {
			return
		}
		if err := flags.Set(flag.Name, value); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", name, err))
		}
	})
	return errors.Join(errs...)
}
