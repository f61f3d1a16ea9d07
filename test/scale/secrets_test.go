//go:build linux && suite

package scale_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const secretBytes = 200_000

// BenchmarkSecrets shows what Secrets that nothing names cost a controller that sees them come, and one that finds them.
func BenchmarkSecrets(b *testing.B) {
	s := newSite(b)
	results := newTable(b, "", "MB: no Secrets", "Peak", "After they were made", "Peak", "Started among them", "Peak")
	cells := map[string][]string{}
	measure := func(u *subject) {
		if _, served := u.awaitReady(single.targets()[0]); !served {
			cells[u.name] = append(cells[u.name], tooSlow(), "")
			return
		}
		u.settle(b)
		watcher := &subject{processes: u.processes[len(u.processes)-1:]}
		cells[u.name] = append(cells[u.name], watcher.memory(b, resident), watcher.memory(b, peakResident))
	}

	var running []*subject
	for _, start := range subjects() {
		running = append(running, start(s, b))
		measure(running[len(running)-1])
	}
	inParallel(b, *secretMB*1e6/secretBytes, func(i int) error {
		_, err := s.Client.CoreV1().Secrets(namespace).Create(b.Context(), unreferenced(i), metav1.CreateOptions{})
		return err
	})
	for _, u := range running {
		measure(u)
		u.stop(b)
	}
	for _, start := range subjects() {
		u := start(s, b)
		measure(u)
		u.stop(b)
		results.row(append([]string{u.name}, cells[u.name]...)...)
	}
}

// unreferenced returns a Secret. Every tenth has a copy of its data among its metadata, as kubectl apply leaves it.
func unreferenced(i int) *corev1.Secret {
	secret := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("unreferenced-", i)},
		Data:       map[string][]byte{"blob": make([]byte, secretBytes)},
	}
	if i%10 == 0 {
		secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: strings.Repeat("A", secretBytes)}
	}
	return secret
}
