package nginx

import (
	"fmt"
	"slices"
	"strings"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/vars"
)

// variables keeps track of the request variables that are not built in, for the ConfigMap or for one Ingress.
type variables struct {
	defined []string
	used    []variableUse
}

// nginxOnlyVariables are spelt well, and have no value here.
var nginxOnlyVariables = strings.Fields("request_body request_body_file request_completion request_filename realpath_root nginx_version " +
	"pipe date_gmt date_local connection_time proxy_port tcpinfo_rtt tcpinfo_rttvar tcpinfo_snd_cwnd tcpinfo_rcv_space balancer_ewma_score")

type variableUse struct {
	at   place
	name string
}

// define records that a snippet or a pattern's named group sets a variable.
func (v *variables) define(name string) { v.defined = append(v.defined, name) }

func (v *variables) defines(name string) bool {
	return slices.ContainsFunc(v.defined, func(known string) bool { return strings.EqualFold(known, name) })
}

// use asks for a warning, after all hooks, if nothing defines a variable of
// the template. An option of the type model.Template needs no call.
func (v *variables) use(at place, template model.Template) {
	for _, name := range customVariables(template) {
		v.used = append(v.used, variableUse{at, name})
	}
}

func (v *variables) checkVariables(s step, outer *variables) {
	for _, use := range v.used {
		switch {
		case v.defines(use.name) || outer.defines(use.name):
		case slices.Contains(nginxOnlyVariables, use.name):
			s.report(use.at.differing().warning("Lintel does not have nginx's $"+use.name+", so it is empty", "remove it"))
		default:
			s.report(use.at.warning("nothing here defines $"+use.name+", so it is empty unless another snippet sets it", "correct its name"))
		}
	}
}

// admitVariables rejects a variable that nothing could define, and leaves the others to checkVariables.
func (in *ingress) admitVariables(at place, template model.Template) error {
	for _, name := range customVariables(template) {
		if !in.capturesGroup(name) && !allowSnippets.get(in) && !in.config.defines(name) {
			return fmt.Errorf("there is no variable $%s", name)
		}
	}
	in.use(at, template)
	return nil
}

// capturesGroup defines a variable if one of the Ingress's paths or hosts has a group of that name.
func (in *ingress) capturesGroup(name string) bool {
	if name == wildcardLabel && slices.ContainsFunc(in.hosts(), isWildcard) {
		in.define(name)
		return true
	}
	for p := range in.paths {
		if strings.Contains(p.text, "<"+name+">") {
			in.define(name)
			return true
		}
	}
	return false
}

func customVariables(template model.Template) []string {
	var names []string
	for _, part := range template {
		if part.Variable != "" && !vars.Builtin(part.Variable) {
			names = append(names, part.Variable)
		}
	}
	return names
}
