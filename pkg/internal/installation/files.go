package installation

import (
	"fmt"
	"io"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/manifest"
	"lintel.dev/lintel/pkg/internal/standin"
	"lintel.dev/lintel/pkg/internal/terminal"
	"lintel.dev/lintel/pkg/internal/translate"
)

// AssumedPod stands for the pods that a Service in a file will have. It is an
// address for documentation, and is never dialled.
var AssumedPod = netip.MustParseAddrPort("192.0.2.1:80")

// FromFiles reads manifests. It assumes that their Services will have pods and,
// if they hold no Service at all, that the Services exist elsewhere.
func FromFiles(paths []string, stdin io.Reader, options Options) (*Installation, error) {
	files, err := manifest.Load(paths, stdin)
	if err != nil {
		return nil, err
	}
	count := len(files.Files())
	if count == 0 {
		return nil, fmt.Errorf("there is no .yaml, .yml or .json file in %s", strings.Join(paths, ", "))
	}
	// A failed command in a pipe must not pass for a clean result.
	if files.Blank() {
		return nil, fmt.Errorf("there is no Kubernetes object in %s", strings.Join(files.Files(), ", "))
	}
	objects := files.Objects()
	hasServices := slices.ContainsFunc(objects, func(o translate.Object) bool { _, is := o.(*corev1.Service); return is })
	source := standin.NewSource(func(service standin.Service, _ corev1.ServicePort) []netip.AddrPort {
		if service.Reachable || hasServices && !service.Defined {
			return nil
		}
		return []netip.AddrPort{AssumedPod}
	})
	source.Apply(objects, nil)

	in := &Installation{Origin: terminal.Count(count, "file"), Source: source, Problems: files.Problems(), files: files}
	if !hasServices && len(source.Keys(translate.Service)) > 0 {
		in.remark(finding.Note, "the files hold no Services, so those that the routes name are assumed to exist")
	}
	if err := in.findControllers(files.Workloads(), source.Keys(translate.ConfigMap), options); err != nil {
		return nil, err
	}
	for _, c := range in.Controllers {
		c.Config.AssumeClasses()
	}
	return in, nil
}

// FromFiles reports whether the objects came from files, which may leave out some that exist.
func (in *Installation) FromFiles() bool { return in.files != nil }
