package metrics

import (
	"slices"
	"strconv"
)

const (
	// otherValue stands for what a client made up, where that is not kept.
	otherValue = "other"
	// maxUndefinedHosts bounds the hosts, beyond those that its rules name, by
	// which one object's requests are labelled.
	maxUndefinedHosts = 256
)

// labels tell the series of one object apart.
type labels struct {
	service, path, canary, method, host string
	status                              int
}

// methods are those of HTTP and WebDAV, commonest first.
var methods = []string{
	"GET", "POST", "PUT", "DELETE", "HEAD", "OPTIONS", "PATCH", "QUERY", "TRACE", "CONNECT", "PURGE",
	"PROPFIND", "PROPPATCH", "MKCOL", "MKCALENDAR", "COPY", "MOVE", "LOCK", "UNLOCK", "REPORT", "SEARCH", "ACL",
}

func methodLabel(method string) string {
	if at := slices.Index(methods, method); at >= 0 {
		return methods[at]
	}
	return otherValue
}

func (e *Export) labelNames() []string {
	names := []string{"namespace", "ingress", "service", "path", "method", "status", "canary"}
	if e.PerHost {
		names = append(names, "host")
	}
	return names
}

func (e *Export) labelValues(object Object, l labels) []string {
	status := strconv.Itoa(l.status)
	if e.StatusClasses {
		status = status[:1] + "xx"
	}
	values := []string{object.Namespace, object.Name, l.service, l.path, l.method, status, l.canary}
	if e.PerHost {
		values = append(values, l.host)
	}
	return values
}
