package snippet

import (
	"net/netip"
	"slices"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var trustedPeers = new(list[netip.Prefix])

var trustDirectives = []directive{
	{
		syntax: "set_real_ip_from NETWORK", in: HTTP | Server, read: listing(value.Network, trustedPeers),
		doc: "Lets these peers name the client's address. A server's list replaces `proxy-real-ip-cidr`.",
	},
	{
		syntax: "real_ip_header NAME|proxy_protocol", in: HTTP | Server, read: ofHost(value.HeaderName, func(b *builder, name string) { b.addressHeader = name }),
		doc: "Where they name it. A list is read from the right, past the trusted addresses.",
	},
	{
		syntax: "underscores_in_headers on|off", in: HTTP | Server, doc: "`on` lets request headers with underscores through.",
		read: widening("on", func(host *model.Host) { host.AllowUnderscores = true }),
	},
	{
		syntax: "ignore_invalid_headers on|off", in: HTTP | Server, doc: "`off` lets request headers through whatever their punctuation.",
		read: widening("off", func(host *model.Host) { host.AllowAnyHeader = true }),
	},
}

// widening reads a switch of which one position lets more headers in.
func widening(position string, widen func(*model.Host)) func(*reader) error {
	return func(r *reader) error {
		word, err := parse(value.OneOf("on", "off"), r.Args[0])
		switch {
		case err != nil:
		case word == position:
			r.effect(func(b *builder) { widen(b.site.Host) })
		default:
			r.note(r.Name + " " + word + " is skipped: it is the default, and a host cannot take back what the ConfigMap allows")
		}
		return err
	}
}

func (b *builder) finishTrust() {
	peers, depth := trustedPeers.nearest(b.scope)
	if depth < 0 && b.addressHeader == "" {
		return
	}
	trust := b.site.Defaults.Trust
	switch {
	case b.addressHeader == "proxy_protocol":
		trust.AddressHeader = ""
	case b.addressHeader != "":
		trust.AddressHeader = b.addressHeader
	case len(trust.Peers) == 0:
		trust.AddressHeader = "X-Real-IP" // nginx's default, where the ConfigMap chose nothing
	}
	if depth <= httpDepth {
		peers = slices.Concat(trust.Peers, peers)
	}
	trust.Peers = peers
	b.site.Host.Trust = &trust
}
