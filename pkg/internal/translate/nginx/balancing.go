package nginx

import (
	"cmp"
	"slices"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

// hashKey is no model.Template, since here ingress-nginx takes a variable that does not exist for empty.
type hashKey model.Template

var hashKeyType = value.Refine(value.Template, value.Template.Name, value.Template.Want, func(key model.Template) (hashKey, error) {
	return hashKey(key), nil
})

// internalBalancers pass ingress-nginx's check, and do nothing useful without the annotations that imply them.
var internalBalancers = []string{"chash", "chashsubset", "sticky_balanced", "sticky_persistent"}

var balancerType = value.Type[string]{
	Name: "round_robin, ewma", Want: "round_robin or ewma",
	Parse: value.OneOf(append([]string{"round_robin", "ewma"}, internalBalancers...)...).Parse,
}

var (
	loadBalance = &option[string]{
		name: "load-balance", in: both, kind: balancerType, fallback: "round_robin", scope: perBackend, onError: refuseIngress,
		doc: "How an endpoint is picked. `ewma` prefers those that have lately answered faster.",
	}
	hashBy = &option[hashKey]{
		name: "upstream-hash-by", in: annotation, kind: hashKeyType, risk: high, scope: perBackend, onError: refuseIngress, chars: variableChars,
		doc: "Sends requests with the same value to the same endpoint, by consistent hashing. It overrides `load-balance`.",
	}
	hashBySubset = &option[bool]{
		name: "upstream-hash-by-subset", in: annotation, kind: value.Bool, fallback: "false", scope: perBackend, onError: refuseIngress,
		doc: "The value picks a group of endpoints, and one of the group is drawn at random.",
	}
	hashBySubsetSize = &option[int]{
		name: "upstream-hash-by-subset-size", in: annotation, kind: value.Count, fallback: "3", scope: perBackend, onError: refuseIngress,
		doc: "The number of endpoints in such a group. 0 is the default.",
	}
	serviceUpstream = &option[bool]{
		name: "service-upstream", in: both, kind: value.Bool, fallback: "false", scope: perBackend,
		doc: "Dials the Service's cluster IP and not its pods, which defeats affinity and hashing. A headless Service keeps its endpoints.",
	}
)

var balancingFeature = feature{
	title:   "Load balancing",
	options: []declaration{loadBalance, hashBy, hashBySubset, hashBySubsetSize, serviceUpstream},
	ingress: func(in *ingress) {
		needs(in, hashBy, hashBySubset, hashBySubsetSize)
		in.use(hashBy.on(in), model.Template(hashBy.get(in)))
		if loadBalance.annotates(in) && slices.Contains(internalBalancers, loadBalance.get(in)) {
			in.report(loadBalance.on(in).warning("this name is internal to ingress-nginx, and selects nothing", "use "+hashBy.name+" or "+affinity.name))
		}
		if serviceUpstream.get(in) {
			warnIdle(in, "while "+serviceUpstream.name+" leaves the choice of a pod to the Service", loadBalance, hashBy, affinity)
		}
	},
	backend: func(b *backend) {
		b.clusterIP = serviceUpstream.get(b.owner)
		b.balancing.EWMA = loadBalance.get(b.owner) == "ewma"
		if key, set := hashBy.lookup(b.owner); set {
			b.balancing.Hash = &model.HashBalancing{Key: model.Template(key)}
			if hashBySubset.get(b.owner) {
				b.balancing.Hash.SubsetSize = cmp.Or(hashBySubsetSize.get(b.owner), hashBySubsetSize.parsedValue)
			}
		}
		shareOption(b.step, loadBalance, b.owner, b.users, b.String())
		shareOption(b.step, hashBy, b.owner, b.users, b.String())
		shareOption(b.step, serviceUpstream, b.owner, b.users, b.String())
	},
}
