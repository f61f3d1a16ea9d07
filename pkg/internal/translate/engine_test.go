package translate

import (
	"errors"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"lintel.dev/lintel/pkg/internal/finding"
	"lintel.dev/lintel/pkg/internal/model"
)

// toy publishes a backend for each Service, labelled by whether the Secret that its label names has data.
type toy struct{ runs map[string]int }

func (*toy) Kinds() []string { return []string{Service} }

func (*toy) TranslateGlobals(*Context) {}

func (t *toy) Translate(c *Context, key Key) {
	t.runs[key.Name]++
	service, err := Get[*corev1.Service](c, key)
	if err != nil {
		return
	}
	backend := &model.Backend{Name: key.Name, Label: Read(c, toySecret{t, service.Labels["secret"]})}
	c.Publish(backend)
	c.Claim(Claim{Object: service, Keys: []model.Key{backend.Key()}})
	c.Report(finding.Finding{Object: key, Severity: finding.Note, Message: backend.Label})
}

type toySecret struct {
	toy  *toy
	name string
}

func (u toySecret) Translate(c *Context) string {
	u.toy.runs[u.name]++
	if _, err := Get[*corev1.Secret](c, Key{Kind: Secret, Name: u.name}); err != nil {
		return err.Error()
	}
	return "present"
}

func service(name, secret string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"secret": secret}}}
}

func secret(name, data string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string][]byte{"data": []byte(data)}}
}

func TestOnlyWhatReadAChangeRunsAgain(t *testing.T) {
	source, translator := NewMemory(), &toy{runs: map[string]int{}}
	source.Put(service("a", "x"))
	source.Put(service("b", "y"))
	engine := NewEngine(source, Options{}, translator)
	if delta := engine.Update().Delta; !delta.Snapshot || len(delta.Put) != 2 {
		t.Fatalf("the first delta is %v", delta)
	}
	for _, step := range []struct {
		name   string
		object Object
		ran    []string
		put    int
	}{
		{"a missing object appears", secret("x", "1"), []string{"a", "x"}, 1},
		{"a result stays the same", secret("x", "2"), []string{"x"}, 0},
		{"nothing reads it", secret("z", "1"), nil, 0},
		{"a second reader", service("b", "x"), []string{"b"}, 1},
		{"its last reader has left", secret("y", "1"), nil, 0},
	} {
		clear(translator.runs)
		key, _ := source.Put(step.object)
		delta := engine.Update(key).Delta
		if ran := slices.Sorted(maps.Keys(translator.runs)); !slices.Equal(ran, step.ran) || len(delta.Put) != step.put || delta.Snapshot {
			t.Errorf("%s: %v ran and gave %v, want %v and %d entries", step.name, ran, delta, step.ran, step.put)
		}
	}

	gone := source.Keys(Service)
	for _, key := range gone {
		source.Delete(key)
	}
	result := engine.Update(gone...)
	if len(result.Delta.Delete) != 2 || len(result.Changed) != 2 || len(engine.AllFindings())+len(engine.Claimed()) > 0 {
		t.Errorf("deleting all gave %+v", result)
	}
	if len(engine.graph.nodes) != 1 {
		t.Errorf("more than the globals' root is left: %v", engine.graph.nodes)
	}
}

func TestAFailedFetchEndsTheWait(t *testing.T) {
	source := NewMemory(Secret)
	owner, _ := source.Put(service("a", "x"))
	engine := NewEngine(source, Options{}, &toy{runs: map[string]int{}})
	result := engine.Update()
	if !result.Pending || len(result.Delta.Put) > 0 || len(result.Referenced) != 1 || !engine.Reads(result.Referenced[0]) {
		t.Fatalf("while pending: %+v", result)
	}
	source.Fail(result.Referenced[0], errors.New("forbidden"))
	if result = engine.Update(result.Referenced...); result.Pending || len(result.Delta.Put) != 1 || engine.Findings(owner)[0].Message != "forbidden" {
		t.Errorf("after the failure: %+v with %v", result, engine.AllFindings())
	}
}

func TestJudgeLeavesTheSourceAlone(t *testing.T) {
	source, translator := NewMemory(), &toy{runs: map[string]int{}}
	source.Put(service("stored", "x"))
	judgement := Judge(source, Options{}, service("submitted", "y"), translator)
	if !judgement.Ours || len(judgement.Findings) != 1 || judgement.Bytes == 0 || translator.runs["stored"] > 0 || len(source.Keys(Service)) != 1 {
		t.Errorf("the judgement is %+v, after the runs %v", judgement, translator.runs)
	}
}

func TestPutPassesOverStatus(t *testing.T) {
	source, updated := NewMemory(), service("a", "x")
	updated.ResourceVersion, updated.Status.Conditions = "2", []metav1.Condition{{Type: "Ready"}}
	var changes []bool
	for _, object := range []Object{service("a", "x"), updated, service("a", "y"), &corev1.Pod{}} {
		_, changed := source.Put(object)
		changes = append(changes, changed)
	}
	if !slices.Equal(changes, []bool{true, false, true, false}) {
		t.Errorf("the changes are %v", changes)
	}
}
