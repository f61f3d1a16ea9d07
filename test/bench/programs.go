//go:build linux

package main

import "fmt"

// program is a proxy, or the backend.
type program struct {
	name string
	// config names its template in testdata.
	config  string
	command func(s *server) []string
}

// variant is how a proxy's settings differ from the plain ones.
type variant struct {
	// Log writes the access log to standard output, which is a file.
	Log      bool
	TwoCores bool
	// Crowd makes room for the connections of the section idle.
	Crowd bool
	// Metrics and Neighbours, which are routes with many features, are Lintel's.
	Metrics    bool
	Neighbours int
}

// contenders are in the order of the tables' columns.
var contenders = []*program{lintel, nginx, haproxy, traefik}

var (
	backend = &program{"the backend", "backend.conf", nginx.command}
	nginx   = &program{"nginx", "nginx.conf", func(s *server) []string { return []string{"nginx", "-e", "stderr", "-c", s.File("conf")} }}
	haproxy = &program{"HAProxy", "haproxy.cfg", func(s *server) []string { return []string{"haproxy", "-f", s.File("cfg")} }}

	traefik = &program{"Traefik", "traefik.yaml", func(s *server) []string {
		command := []string{
			"traefik", "--global.checknewversion=false", "--global.sendanonymoususage=false", "--providers.file.filename=" + s.File("yaml"),
			"--entrypoints.web.address=" + s.address(false), "--entrypoints.secure.address=" + s.address(true),
		}
		if s.Log {
			command = append(command, "--accesslog.bufferingsize=100")
		}
		return command
	}}

	lintel = &program{"Lintel", "lintel.yaml", func(s *server) []string {
		return []string{
			*lintelPath, "serve", "-f", s.File("yaml"), "--configmap=default/settings", "--default-ssl-certificate=default/shop", "--profiling",
			fmt.Sprint("--enable-metrics=", s.Metrics), fmt.Sprint("--http-port=", s.Port), fmt.Sprint("--https-port=", s.TLSPort),
			fmt.Sprint("--healthz-port=", freePort()), fmt.Sprint("--profiler-port=", s.profilerPort),
		}
	}}
)
