//go:build linux

package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// volumes keeps a pod's volumes on disk. They last as long as the pod, whatever its containers do.
type volumes struct {
	pod     *pod
	written map[string]files // by volume
	tokens  map[tokenKey]token
}

type tokenKey struct {
	audience string
	lifetime int64
}

type token struct {
	value   string
	renewAt time.Time
}

func newVolumes(p *pod) *volumes {
	return &volumes{pod: p, written: map[string]files{}, tokens: map[tokenKey]token{}}
}

func (v *volumes) path(name string) string { return filepath.Join(v.pod.dir, "volumes", name) }

// sync leaves a volume as it was if its sources cannot be read.
func (v *volumes) sync(ctx context.Context) error {
	var errs []error
	for _, volume := range v.pod.object.Spec.Volumes {
		if err := v.syncOne(ctx, volume); err != nil {
			errs = append(errs, fmt.Errorf("volume %s: %w", volume.Name, err))
		}
	}
	return errors.Join(errs...)
}

func (v *volumes) syncOne(ctx context.Context, volume corev1.Volume) error {
	dir := v.path(volume.Name)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if volume.EmptyDir != nil {
		return os.Chmod(dir, 0o777)
	}
	projection, wanted := asProjection(volume), files{}
	for _, source := range projection.Sources {
		if err := v.project(ctx, source, projection.DefaultMode, wanted); err != nil {
			return err
		}
	}
	if err := replaceFiles(dir, v.written[volume.Name], wanted, v.pod.object.Spec.SecurityContext.FSGroup); err != nil {
		return err
	}
	v.written[volume.Name] = wanted
	return nil
}

// asProjection states any volume that is made from API objects as a projected one. It returns nil for others.
func asProjection(volume corev1.Volume) *corev1.ProjectedVolumeSource {
	single := func(mode *int32, source corev1.VolumeProjection) *corev1.ProjectedVolumeSource {
		return &corev1.ProjectedVolumeSource{DefaultMode: mode, Sources: []corev1.VolumeProjection{source}}
	}
	if s := volume.ConfigMap; s != nil {
		return single(s.DefaultMode, corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{
			LocalObjectReference: s.LocalObjectReference, Items: s.Items, Optional: s.Optional,
		}})
	}
	if s := volume.Secret; s != nil {
		return single(s.DefaultMode, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: s.SecretName}, Items: s.Items, Optional: s.Optional,
		}})
	}
	if s := volume.DownwardAPI; s != nil {
		return single(s.DefaultMode, corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: s.Items}})
	}
	return volume.Projected
}

func (v *volumes) project(ctx context.Context, source corev1.VolumeProjection, mode *int32, into files) error {
	switch {
	case source.ConfigMap != nil:
		data, err := v.pod.configMapData(source.ConfigMap.Name, source.ConfigMap.Optional)
		return cmp.Or(err, projectKeys(data, source.ConfigMap.Items, source.ConfigMap.Optional, mode, into))
	case source.Secret != nil:
		data, err := v.pod.secretData(source.Secret.Name, source.Secret.Optional)
		return cmp.Or(err, projectKeys(data, source.Secret.Items, source.Secret.Optional, mode, into))
	case source.DownwardAPI != nil:
		return v.projectFields(source.DownwardAPI.Items, mode, into)
	case source.ServiceAccountToken != nil:
		value, err := v.token(ctx, source.ServiceAccountToken)
		into[source.ServiceAccountToken.Path] = file{value, fs.FileMode(*mode)}
		return err
	default:
		return errors.New("one of its sources is not supported")
	}
}

func projectKeys(data map[string][]byte, items []corev1.KeyToPath, optional *bool, mode *int32, into files) error {
	if len(items) == 0 {
		for key, value := range data {
			into[key] = file{string(value), fs.FileMode(*mode)}
		}
	}
	for _, item := range items {
		value, set, err := pickKey(data, item.Key, optional)
		if err != nil {
			return err
		}
		if set {
			into[item.Path] = file{value, fs.FileMode(*cmp.Or(item.Mode, mode))}
		}
	}
	return nil
}

func (v *volumes) projectFields(items []corev1.DownwardAPIVolumeFile, mode *int32, into files) error {
	for _, item := range items {
		if item.FieldRef == nil {
			return fmt.Errorf("%s: only fieldRef is supported", item.Path)
		}
		value, err := v.pod.field(item.FieldRef.FieldPath)
		if err != nil {
			return err
		}
		into[item.Path] = file{value, fs.FileMode(*cmp.Or(item.Mode, mode))}
	}
	return nil
}

// token returns a token that is bound to the pod, and renews it at four fifths of its life.
func (v *volumes) token(ctx context.Context, source *corev1.ServiceAccountTokenProjection) (string, error) {
	key := tokenKey{source.Audience, *source.ExpirationSeconds}
	if held := v.tokens[key]; time.Now().Before(held.renewAt) {
		return held.value, nil
	}
	object := v.pod.object
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: source.ExpirationSeconds,
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: object.Name, UID: object.UID},
	}}
	if source.Audience != "" {
		request.Spec.Audiences = []string{source.Audience}
	}
	answer, err := v.pod.node.cluster.Client.CoreV1().ServiceAccounts(object.Namespace).
		CreateToken(ctx, object.Spec.ServiceAccountName, request, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	v.tokens[key] = token{answer.Status.Token, time.Now().Add(seconds(key.lifetime) * 4 / 5)}
	return answer.Status.Token, nil
}
