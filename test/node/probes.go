//go:build linux

package node

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// probe runs the container's probes, and calls giveUp when it should be restarted.
// As with the kubelet, readiness is probed through the termination, and liveness is not.
func (c *container) probe(alive, wanted context.Context, giveUp func()) {
	if !c.awaitStartup(wanted) {
		giveUp()
		return
	}
	c.pod.update(func() { c.status.Started, c.status.Ready = new(true), c.spec.ReadinessProbe == nil })
	c.markStarted()

	var probes sync.WaitGroup
	probes.Go(func() {
		c.follow(alive, c.spec.ReadinessProbe, func(healthy bool) { c.pod.update(func() { c.status.Ready = healthy }) })
	})
	c.follow(wanted, c.spec.LivenessProbe, func(healthy bool) {
		if !healthy {
			giveUp()
		}
	})
	probes.Wait()
}

func (c *container) awaitStartup(ctx context.Context) bool {
	ctx, decided := context.WithCancel(ctx)
	defer decided()
	started := c.spec.StartupProbe == nil
	c.follow(ctx, c.spec.StartupProbe, func(healthy bool) {
		started = healthy
		decided()
	})
	return started
}

// follow runs a probe, if there is one, and gives a verdict whenever a threshold is reached.
func (c *container) follow(ctx context.Context, probe *corev1.Probe, verdict func(healthy bool)) {
	if probe == nil {
		return
	}
	var successes, failures int32
	for pause := probe.InitialDelaySeconds; sleep(ctx, seconds(pause)); pause = probe.PeriodSeconds {
		if c.check(ctx, probe) == nil {
			successes, failures = successes+1, 0
		} else {
			successes, failures = 0, failures+1
		}
		if successes == probe.SuccessThreshold || failures == probe.FailureThreshold {
			verdict(successes > 0)
		}
	}
}

func (c *container) check(ctx context.Context, probe *corev1.Probe) error {
	ctx, cancel := context.WithTimeout(ctx, seconds(probe.TimeoutSeconds))
	defer cancel()
	if probe.HTTPGet != nil {
		return c.get(ctx, probe.HTTPGet)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.address(probe.TCPSocket.Host, probe.TCPSocket.Port))
	if err != nil {
		return err
	}
	return conn.Close()
}

// prober is a bare transport because, for a probe, a redirect is a success.
var prober = &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}

func (c *container) get(ctx context.Context, action *corev1.HTTPGetAction) error {
	url := strings.ToLower(string(action.Scheme)) + "://" + c.address(action.Host, action.Port) + action.Path
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "kube-probe/test")
	for _, header := range action.HTTPHeaders {
		request.Header.Set(header.Name, header.Value)
	}
	request.Host = request.Header.Get("Host")
	response, err := prober.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}

func (c *container) address(host string, port intstr.IntOrString) string {
	number := port.IntVal
	for _, declared := range c.spec.Ports {
		if port.Type == intstr.String && declared.Name == port.StrVal {
			number = declared.ContainerPort
		}
	}
	return hostPort(cmp.Or(host, c.pod.network.address.String()), number)
}
