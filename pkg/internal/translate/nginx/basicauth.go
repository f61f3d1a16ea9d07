package nginx

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/filter/access"
	"lintel.dev/lintel/pkg/internal/filter/access/password"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	authType = &option[string]{
		name: "auth-type", in: annotation, kind: value.OneOf(string(password.Basic), string(password.Digest)), onError: refuseIngress,
		doc: "Asks for a user and password from `auth-secret`. The backend does not get the Authorization header.",
	}
	authSecret = &option[types.NamespacedName]{
		name: "auth-secret", in: annotation, kind: value.Reference, risk: medium, onError: closeRoutes,
		doc: "The Secret with the users: lines as htpasswd writes them or, for digest, as htdigest does. While it is missing the paths answer 503.",
	}
	authSecretType = &option[string]{
		name: "auth-secret-type", in: annotation, kind: value.OneOf("auth-file", "auth-map"), fallback: "auth-file", onError: refuseIngress,
		doc: "`auth-file` reads the Secret's key `auth`. `auth-map` takes each key as a user and its value as the hash.",
	}
	authRealm = &option[string]{
		name: "auth-realm", in: annotation, kind: value.Text, risk: medium, onError: refuseIngress, chars: plainChars,
		doc: "The realm in the challenge. The word `off` turns the password off.",
	}
	satisfy = &option[string]{
		name: "satisfy", in: annotation, kind: value.OneOf("all", "any"), fallback: "all",
		doc: "With `any`, one of an allowed address, a password and the auth service's consent is enough, even for an address on the deny list.",
	}
	noAuthLocations = &option[[]string]{
		name: "no-auth-locations", in: configMap, kind: value.List(value.Text), fallback: "/.well-known/acme-challenge",
		doc: "A rule whose own path starts with one of these needs no password and no auth service. Address lists still apply.",
	}
)

var basicAuthFeature = feature{
	title:    "Password authentication",
	protects: true,
	options:  []declaration{authType, authSecret, authSecretType, authRealm, satisfy, noAuthLocations},
	ingress:  readPassword,
	route: func(r *route) {
		guards, guarded := filterOf[access.Config](r.filters)
		if config, asks := recall[*password.Config](r.ingress.notes); asks && !r.needsNoAuth() {
			guards.Password, guarded = config, true
		}
		if guarded {
			r.setGuards(guards)
		}
	},
}

func (r *route) setGuards(guards access.Config) {
	guards.SatisfyAny = satisfy.get(r) == "any"
	r.filters.set(guards)
}

func (r *route) needsNoAuth() bool {
	return slices.ContainsFunc(noAuthLocations.get(r), func(prefix string) bool { return strings.HasPrefix(r.path.text, prefix) })
}

func readPassword(in *ingress) {
	config := &password.Config{Scheme: password.Scheme(authType.get(in)), Realm: authRealm.get(in)}
	switch {
	case config.Scheme == "":
		needs(in, authType, authSecret, authSecretType, authRealm)
		return
	case authSecret.failsOn(in):
		return
	case !authSecret.annotates(in):
		in.close(authType.on(in).invalid("no Secret names the users", "add the annotation "+authSecret.name))
		return
	}
	use := passwordFile
	if authSecretType.get(in) == "auth-map" {
		use = passwordMap
	}
	name, file, err := use.load(in.refs(in), authSecret.get(in))
	switch {
	case err != nil:
		in.close(authSecret.on(in).failed(err))
	case config.Realm == "off":
		in.report(authRealm.on(in).warning(`the realm "off" turns the password off, so anyone is admitted`, "choose another realm"))
	default:
		config.Secret = name
		remember(&in.notes, config)
		inspectPasswords(in, config, file)
	}
}

func inspectPasswords(in *ingress, config *password.Config, file passwords) {
	const most = 3
	fix := "write it with htpasswd -B"
	if config.Scheme == password.Digest {
		fix = "write it with htdigest, for the realm in " + authRealm.name
	}
	users, problems := config.Inspect(file.text)
	for _, problem := range problems[:min(most, len(problems))] {
		in.report(authSecret.on(in).warning(fmt.Sprintf("%s admits nobody: %v", file.nameLine(problem.Line), problem.Err), fix))
	}
	switch {
	case users == 0:
		in.report(authSecret.on(in).warning("the Secret has no usable user, so no password is accepted", fix))
	case len(problems) > most:
		in.report(authSecret.on(in).warning(fmt.Sprintf("%d more entries of the Secret admit nobody", len(problems)-most), fix))
	}
}

// passwords is a Secret in the form of a password file.
type passwords struct {
	text model.Sensitive
	// keys has the key that each line came from, if there is one for each user.
	keys []string
}

func (p passwords) nameLine(line int) string {
	if p.keys != nil {
		return "the Secret's key " + value.Quote(p.keys[line-1])
	}
	return fmt.Sprintf("line %d of the Secret", line)
}

var passwordFile = &secretUse[passwords]{purpose: "password-file", convert: func(data map[string][]byte) (model.Secret, passwords, error) {
	text, found := data["auth"]
	if !found {
		return model.Secret{}, passwords{}, &value.Error{
			Message: `it has no key "auth"`, Fix: "put the password file under that key, or set auth-secret-type to auth-map",
		}
	}
	return model.Secret{Opaque: text}, passwords{text: text}, nil
}}

var passwordMap = &secretUse[passwords]{purpose: "password-map", convert: func(data map[string][]byte) (model.Secret, passwords, error) {
	file := passwords{keys: slices.Sorted(maps.Keys(data))}
	for _, user := range file.keys {
		hash, _, _ := bytes.Cut(data[user], []byte{'\n'})
		file.text = fmt.Appendf(file.text, "%s:%s\n", user, hash)
	}
	return model.Secret{Opaque: file.text}, file, nil
}}
