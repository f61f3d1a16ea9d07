package wire

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/model"
)

const attachedText = `{"update":{"id":3,"delta":{"put":[{"key":{"kind":"Backend","name":"a"},"hash":"1","body":null},` +
	`{"key":{"kind":"Backend","name":"b"},"hash":"2","body":null}]}},"attached":[12,2]}` + "\n" + `{"name":"a"}{}`

func TestBodiesFollowTheirFrame(t *testing.T) {
	sent := []model.Entry{
		{Key: model.Key{Kind: model.KindBackend, Name: "a"}, Hash: "1", Body: []byte(`{"name":"a"}`)},
		{Key: model.Key{Kind: model.KindBackend, Name: "b"}, Hash: "2", Body: []byte(`{}`)},
	}
	data, err := codec{}.Marshal(attachingFrame{Message: Message{Update: &Update{ID: 3, Delta: model.Delta{Put: sent}}}})
	if err != nil || string(data) != attachedText {
		t.Fatalf("Got %s, %v\nwant %s", data, err, attachedText)
	}
	var frame messageFrame
	if err := (codec{}).Unmarshal(data, &frame); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(sent, frame.Update.Delta.Put); diff != "" {
		t.Error(diff)
	}
	for _, broken := range []string{attachedText + "x", attachedText[:len(attachedText)-1], `{"attached":[0]}` + "\n"} {
		if err := (codec{}).Unmarshal([]byte(broken), &messageFrame{}); !errors.Is(err, errAttachments) {
			t.Errorf("%q gives %v", broken, err)
		}
	}
}

func FuzzFrame(f *testing.F) {
	f.Add([]byte(attachedText))
	f.Fuzz(func(t *testing.T, data []byte) {
		var frame messageFrame
		if (codec{}).Unmarshal(data, &frame) != nil {
			return
		}
		for i, size := range frame.Attached {
			if got := len(frame.Update.Delta.Put[i].Body); got != size {
				t.Errorf("Body %d has %d bytes, and was announced with %d", i, got, size)
			}
		}
	})
}
