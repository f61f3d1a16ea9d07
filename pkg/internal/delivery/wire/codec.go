package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	"lintel.dev/lintel/pkg/internal/model"
)

// attachedHeader is set by a proxy that takes the bodies of entries after a frame's JSON, behind a line feed.
// Within the JSON they are scanned three times on their way, which takes longer than all else for a large one.
const attachedHeader = "lintel-attached-bodies"

var errAttachments = errors.New("a frame's attached bodies are not those that it announces")

// codec carries the model's own encoding, so that a resource is encoded once for the wire, the disk and its hash.
type codec struct{}

func (codec) Name() string { return "json" }

func (codec) Marshal(value any) ([]byte, error) {
	frame, attaches := value.(attachingFrame)
	if !attaches {
		return json.Marshal(value)
	}
	update, parts := *frame.Update, [][]byte{nil, {'\n'}}
	frame.Update, update.Delta.Put = &update, slices.Clone(update.Delta.Put)
	for i, entry := range update.Delta.Put {
		parts, frame.Attached = append(parts, entry.Body), append(frame.Attached, len(entry.Body))
		update.Delta.Put[i].Body = nil
	}
	var err error
	parts[0], err = json.Marshal(frame)
	return slices.Concat(parts...), err
}

func (codec) Unmarshal(data []byte, value any) error {
	frame, isMessage := value.(*messageFrame)
	if !isMessage {
		return json.Unmarshal(data, value)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(frame); err != nil || len(frame.Attached) == 0 {
		return err
	}
	if frame.Update == nil {
		return errAttachments
	}
	return attach(frame.Update.Delta.Put, frame.Attached, data[decoder.InputOffset():])
}

// attachingFrame is a frame with an update, for a proxy that has set attachedHeader.
type attachingFrame messageFrame

// attach copies nothing, so whoever keeps one of the bodies keeps the whole frame.
func attach(entries []model.Entry, sizes []int, rest []byte) error {
	rest, separated := bytes.CutPrefix(rest, []byte{'\n'})
	if !separated || len(sizes) != len(entries) {
		return errAttachments
	}
	for i, size := range sizes {
		if size < 0 || size > len(rest) {
			return errAttachments
		}
		entries[i].Body, rest = rest[:size:size], rest[size:]
	}
	if len(rest) > 0 {
		return errAttachments
	}
	return nil
}
