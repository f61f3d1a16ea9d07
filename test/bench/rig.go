//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// A proxy has one core, and the load and the backend the other.
const (
	loadCore  = "0"
	proxyCore = "1"
)

// rig is a backend, and the proxies that stand in front of it. Exported fields
// are for the templates of their configurations.
type rig struct {
	Dir              string
	Backend          *server
	Certificate, Key string
	proxies          []*server
}

func setUp(ctx context.Context) (r *rig, err error) {
	r = &rig{}
	if r.Dir, err = os.MkdirTemp("", "lintel-bench-"); err != nil {
		return r, err
	}
	if err := r.writeFiles(ctx); err != nil {
		return r, err
	}
	r.Backend = r.newServer(backend, variant{})
	return r, r.Backend.start(ctx, loadCore)
}

// start runs each program in each variant, and returns them in that order.
func (r *rig) start(ctx context.Context, programs []*program, variants ...variant) ([]*server, error) {
	first := len(r.proxies)
	for _, p := range programs {
		for _, v := range variants {
			s, cores := r.newServer(p, v), proxyCore
			if r.proxies = append(r.proxies, s); v.TwoCores {
				cores += "," + loadCore
			}
			if err := s.start(ctx, cores); err != nil {
				return nil, err
			}
		}
	}
	return r.proxies[first:], nil
}

func (r *rig) stopProxies() {
	for _, s := range r.proxies {
		s.stop()
	}
	r.proxies = nil
}

func (r *rig) tearDown() {
	if r.stopProxies(); r.Backend != nil {
		r.Backend.stop()
	}
	_ = os.RemoveAll(r.Dir)
}

func (r *rig) path(name string) string { return filepath.Join(r.Dir, name) }

// writeFiles makes the backend's answers, and the certificate of every proxy.
func (r *rig) writeFiles(ctx context.Context) error {
	for _, w := range append([]workload{small}, workloads...) {
		if err := os.WriteFile(r.path(strconv.Itoa(w.bodyBytes)), bytes.Repeat([]byte("x"), w.bodyBytes), 0o600); err != nil {
			return err
		}
	}
	output, err := exec.CommandContext(ctx, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
		"-subj", "/CN="+host, "-addext", "subjectAltName=DNS:"+host, "-out", r.path("shop.crt"), "-keyout", r.path("shop.crt.key")).CombinedOutput()
	if err != nil {
		return fmt.Errorf("openssl: %w: %s", err, output)
	}
	certificate, certificateErr := os.ReadFile(r.path("shop.crt"))
	key, keyErr := os.ReadFile(r.path("shop.crt.key"))
	r.Certificate, r.Key = string(certificate), string(key)
	return errors.Join(certificateErr, keyErr)
}
