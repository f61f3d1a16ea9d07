package nginx

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	fastCGIIndex = &option[string]{
		name: "fastcgi-index", in: annotation, kind: value.Text, risk: medium, onError: refuseIngress, chars: ".-_",
		doc: "The script that completes a path which ends in a slash, such as `index.php`.",
	}
	fastCGIParams = &option[types.NamespacedName]{
		name: "fastcgi-params-configmap", in: annotation, kind: value.Reference, risk: medium, onError: refuseIngress,
		doc: "A ConfigMap of more parameters, such as `SCRIPT_FILENAME`. Its values may use variables.",
	}
)

var fastCGIFeature = feature{
	title:   "FastCGI",
	options: []declaration{fastCGIIndex, fastCGIParams},
	ingress: func(in *ingress) {
		if backendProtocol.get(in) != "FCGI" {
			warnIdle(in, "unless "+backendProtocol.name+" is FCGI", fastCGIIndex, fastCGIParams)
		}
		if fastCGIIndex.annotates(in) || fastCGIParams.annotates(in) {
			remember(&in.notes, &model.FastCGI{Index: fastCGIIndex.get(in), Params: readFastCGIParams(in)})
		}
	},
	route: func(r *route) {
		if r.protocol() == "FCGI" {
			r.out.Transport.FastCGI, _ = recall[*model.FastCGI](r.ingress.notes)
		}
	},
}

func readFastCGIParams(in *ingress) []model.NamedValue {
	name, set := fastCGIParams.lookup(in)
	if !set {
		return nil
	}
	at := fastCGIParams.on(in)
	data, err := in.refs(in).configMap(name)
	switch {
	case errors.Is(err, errForeign):
		in.report(because(at.failed(err), "it is ignored"))
	case err != nil:
		in.close(at.failed(err))
	}
	var params []model.NamedValue
	for _, key := range slices.Sorted(maps.Keys(data)) {
		template, err := value.Template.Parse(data[key])
		if stray, found := strayCharacter(data[key], "-_${}/."); found {
			err = fmt.Errorf("it may not contain %q", stray)
		}
		if err == nil {
			err = in.admitVariables(at, template)
		}
		if err != nil {
			in.refuse(at.invalid(fmt.Sprintf("the entry %s of the ConfigMap is bad: %v", key, err), "use only letters, digits, variables and -_/."))
		}
		params = append(params, model.NamedValue{Name: key, Value: template})
	}
	return params
}
