package stream

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"go.uber.org/zap"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/internal/delivery/server"
	"lintel.dev/lintel/pkg/internal/feed"
	"lintel.dev/lintel/pkg/internal/live"
	"lintel.dev/lintel/pkg/internal/overview"
	"lintel.dev/lintel/pkg/internal/translate"
)

type noFetcher struct{}

func (noFetcher) Want(translate.Key)    {}
func (noFetcher) Release(translate.Key) {}

func TestCensus(t *testing.T) {
	translation := live.New(translate.DefaultOptions(), nil, noFetcher{}, server.New("without proxies"))
	taker := newCensusTaker(translation, "")
	stamp := func(letter string) string { return strings.Repeat(letter, overview.StampLength) }
	ingress := func(name, class, annotation, value string) feed.Change {
		object := &networkingv1.Ingress{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Annotations: map[string]string{
				overview.StampAnnotation: stamp(name), "kubernetes.io/ingress.class": class, annotation: value,
			}},
			Spec: networkingv1.IngressSpec{Rules: []networkingv1.IngressRule{{Host: name + ".test"}}},
		}
		key, _ := translate.KeyOf(object)
		return feed.Change{Key: key, Object: object}
	}
	take := func(changes ...feed.Change) overview.Census {
		batch := feed.Batch{Changes: map[translate.Key]feed.Change{}}
		for _, change := range changes {
			batch.Changes[change.Key] = change
		}
		translation.Translate(zap.NewNop().Sugar(), batch)
		return taker.take()
	}

	ours := ingress("a", "nginx", "note", "")
	census := take(ours, ingress("b", "other", "note", ""), ingress("c", "nginx", "nginx.ingress.kubernetes.io/server-alias", "not a name"))
	stamps := census.Stamps
	if !slices.Equal(stamps.Waiting, []string{stamp("a")}) || !slices.Equal(stamps.Served, []string{stamp("b")}) ||
		len(stamps.Failed) != 1 || !strings.Contains(stamps.Failed[0].Reason, "server-alias") || census.Objects[translate.Ingress] != 2 {
		t.Errorf("The census is %+v", census)
	}
	census = take(feed.Change{Key: ours.Key, Err: translate.ErrNotFound})
	if len(census.Stamps.Waiting) > 0 || !maps.Equal(census.Objects, map[string]int{translate.Ingress: 1}) {
		t.Errorf("After a deletion, the census is %+v", census)
	}
}
