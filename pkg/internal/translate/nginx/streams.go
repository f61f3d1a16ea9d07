package nginx

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/translate"
	"lintel.dev/lintel/pkg/internal/translate/nginx/value"
)

var (
	streamTimeout = &option[time.Duration]{
		name: "proxy-stream-timeout", in: configMap, kind: value.Time, fallback: "600s",
		doc: "The silence after which a session is closed.",
	}
	streamResponses = &option[int]{
		name: "proxy-stream-responses", in: configMap, kind: value.Count, fallback: "1",
		doc: "The datagrams expected for each one that the client sends, after which a UDP session ends.",
	}
	streamRetry = &option[bool]{
		name: "proxy-stream-next-upstream", in: configMap, kind: value.Bool, fallback: "true",
		doc: "Tries another endpoint after a failed connect.",
	}
	streamRetryTries = &option[int]{
		name: "proxy-stream-next-upstream-tries", in: configMap, kind: value.Count, fallback: "3",
		doc: "The number of attempts, the first included. 0 allows one for each endpoint.",
	}
	streamRetryWindow = &option[time.Duration]{
		name: "proxy-stream-next-upstream-timeout", in: configMap, kind: value.Time, fallback: "600s",
		doc: "The time after which no new attempt starts. 0 is no limit.",
	}
)

var streamsFeature = feature{
	title:   "TCP and UDP services",
	options: []declaration{streamTimeout, streamResponses, streamRetry, streamRetryTries, streamRetryWindow},
}

// streamEntry is a value of the TCP or UDP ConfigMap.
type streamEntry struct {
	service                  servicePort
	expectsProxy, sendsProxy bool
}

func parseStreamEntry(text string) (streamEntry, error) {
	parts := append(strings.Split(strings.TrimSpace(text), ":"), "", "", "")
	name, err := value.FullReference.Parse(parts[0])
	if err != nil || parts[1] == "" {
		return streamEntry{}, &value.Error{
			Message: value.Not(text, "a port of a Service").Error(), Fix: "write namespace/service:port, with :PROXY or ::PROXY after it if needed",
		}
	}
	return streamEntry{
		service:      servicePort{name.Namespace, name.Name, parts[1]},
		expectsProxy: strings.EqualFold(parts[2], "PROXY"), sendsProxy: strings.EqualFold(parts[3], "PROXY"),
	}, nil
}

// streamsUnit publishes a listener for each entry of the TCP or the UDP ConfigMap.
type streamsUnit corev1.Protocol

func (u streamsUnit) configMap(flags *translate.Options) types.NamespacedName {
	if corev1.Protocol(u) == corev1.ProtocolUDP {
		return flags.UDPServicesConfigMap
	}
	return flags.TCPServicesConfigMap
}

func (u streamsUnit) Translate(c *translate.Context) struct{} {
	name := u.configMap(c.Options())
	if name.Name == "" {
		return struct{}{}
	}
	s := step{c, translate.Read(c, configUnit{})}
	at := place{object: configMapKey(name)}
	data, err := resolver{c: c, namespace: name.Namespace}.configMap(name)
	if err != nil {
		s.report(because(at.failed(err), "there are no "+string(u)+" services"))
	}
	taken := ownPorts(c.Options())
	for _, key := range slices.Sorted(maps.Keys(data)) {
		at.field = finding.Data(key)
		port, err := value.Port.Parse(key)
		switch {
		case key == "_example":
			continue
		case err == nil && slices.Contains(taken, port):
			err = portTaken("the proxy", port)
		case err == nil:
			taken = append(taken, port)
			err = u.listen(s, at, port, data[key])
		}
		if err != nil {
			s.reportLoss(at.failed(err), finding.Closed, "nothing listens for this entry")
		}
	}
	return struct{}{}
}

func ownPorts(flags *translate.Options) []uint16 {
	return slices.Concat(flags.ReservedPorts, []uint16{flags.HTTPPort, flags.HTTPSPort})
}

// checkPortFree says why a snippet cannot listen on a port: the proxy or the TCP or UDP ConfigMap has it.
func checkPortFree(c *translate.Context, protocol corev1.Protocol, port uint16) error {
	if slices.Contains(ownPorts(c.Options()), port) {
		return portTaken("the proxy", port)
	}
	if name := streamsUnit(protocol).configMap(c.Options()); name.Name != "" {
		data, _ := resolver{c: c, namespace: name.Namespace}.configMap(name)
		if _, listed := data[strconv.Itoa(int(port))]; listed {
			return portTaken(configMapKey(name).String(), port)
		}
	}
	return nil
}

func portTaken(by string, port uint16) error {
	return &value.Error{Message: fmt.Sprintf("%s already uses port %d", by, port), Fix: "choose another port"}
}

func (u streamsUnit) listen(s step, at place, port uint16, text string) error {
	entry, err := parseStreamEntry(text)
	if err != nil {
		return err
	}
	if _, err := findTarget(s.c, entry.service, corev1.Protocol(u)); err != nil {
		return err
	}
	listener := &model.Listener{Protocol: model.ListenTCP, Port: port, Addresses: s.listenAddresses(), Stream: s.newStream()}
	stream, use := listener.Stream, forTCP
	if corev1.Protocol(u) == corev1.ProtocolUDP {
		listener.Protocol, use, stream.Responses = model.ListenUDP, forUDP, new(streamResponses.get(s.config))
		if entry.expectsProxy || entry.sendsProxy {
			s.report(at.warning("the PROXY protocol has no effect on UDP", "remove it"))
		}
	} else {
		listener.ProxyProtocol, stream.SendProxyProtocol = entry.expectsProxy, entry.sendsProxy
	}
	listener.Name = string(use) + "-" + strconv.Itoa(int(port))
	stream.Origin = model.Origin{
		Kind: at.object.Kind, Namespace: at.object.Namespace, Name: at.object.Name, Field: string(at.field),
		Service: entry.service.name, ServicePort: entry.service.port,
	}
	switch backend := s.liveBackend(backendUnit{service: entry.service, purpose: use}); {
	case backend != "":
		stream.Backends = []model.RouteBackend{{Name: backend}}
		s.c.Publish(listener)
	case !s.flags().Admission:
		s.report(at.unresolved(entry.service.key().String()+" has no ready endpoints, so nothing listens until it has", "start its pods"))
	}
	return nil
}

// newStream returns a stream with the ConfigMap's settings and no backend.
func (s step) newStream() *model.Stream {
	sessionFilters, _ := recall[streamFilters](s.config.notes)
	stream := &model.Stream{Filters: sessionFilters, IdleTimeout: streamTimeout.get(s.config)}
	if streamRetry.get(s.config) {
		stream.Retry = model.Retry{OnError: true, OnTimeout: true, Tries: streamRetryTries.get(s.config), Window: streamRetryWindow.get(s.config)}
	}
	return stream
}
