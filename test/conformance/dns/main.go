// Command dns takes the place of the conformance suite's CoreDNS. Like the whoami
// plugin there, it answers with the client's address. It forwards nothing.
package main

import (
	"flag"
	"log"
	"net"

	"github.com/miekg/dns"
)

func main() {
	flag.String("conf", "", "CoreDNS's configuration, which is not read")
	flag.Parse()
	log.Fatal(dns.ListenAndServe(":53", "udp", dns.HandlerFunc(whoami)))
}

func whoami(w dns.ResponseWriter, query *dns.Msg) {
	reply := new(dns.Msg).SetReply(query)
	reply.Authoritative = true
	reply.Extra = []dns.RR{&dns.A{
		Hdr: dns.RR_Header{Name: query.Question[0].Name, Rrtype: dns.TypeA, Class: dns.ClassINET},
		A:   w.RemoteAddr().(*net.UDPAddr).IP,
	}}
	if err := w.WriteMsg(reply); err != nil {
		log.Print(err)
	}
}
