package wire

import (
	"context"
	"errors"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"lintel.dev/lintel/pkg/internal/model"
)

const (
	// chunkBytes is roughly the size of the frames that a long list is cut into.
	chunkBytes = 256 << 10
	// itemBytes is roughly what JSON adds to the text of a list's item.
	itemBytes = 128
	// maxStatusBytes has room for hundreds of replicas. A controller keeps the status of every stream.
	maxStatusBytes = 64 << 10
)

// ErrTooLarge ends the stream of a proxy that reports far more than it was given.
var ErrTooLarge = errors.New("the proxy reports far more than it should hold")

// A frame with More set carries only items of lists. The frame that ends the
// run carries the other fields, and the receiver acts on the whole at once.
type (
	reportFrame struct {
		Report
		More bool `json:"more,omitempty"`
	}
	messageFrame struct {
		Message
		More bool `json:"more,omitempty"`
		// Attached has the size of each entry's body, if those follow the frame.
		Attached []int `json:"attached,omitempty"`
	}
)

// ProxyEnd is a proxy's end of a stream. One goroutine may send while another receives.
type ProxyEnd struct{ stream grpc.ClientStream }

// Send sends a report. It returns io.EOF if the stream has ended; Receive then tells why.
func (p ProxyEnd) Send(report Report) error {
	var err error
	report.Holdings, err = sendLeading(report.Holdings, Holding.Size, func(chunk []Holding) error {
		return p.stream.SendMsg(reportFrame{Report{Holdings: chunk}, true})
	})
	if err != nil {
		return err
	}
	return p.stream.SendMsg(reportFrame{Report: report})
}

// Receive waits for the next whole message.
func (p ProxyEnd) Receive() (Message, error) {
	var lists model.Delta
	for {
		var frame messageFrame
		if err := p.stream.RecvMsg(&frame); err != nil {
			return Message{}, err
		}
		if update := frame.Update; update != nil {
			lists.Put = append(lists.Put, update.Delta.Put...)
			lists.Delete = append(lists.Delete, update.Delta.Delete...)
			update.Delta.Put, update.Delta.Delete = lists.Put, lists.Delete
		}
		if !frame.More {
			return frame.Message, nil
		}
	}
}

// ControllerEnd is a controller's end of a stream. One goroutine may send while another receives.
type ControllerEnd struct{ stream grpc.ServerStream }

// Context ends with the stream.
func (c ControllerEnd) Context() context.Context { return c.stream.Context() }

// Announce sends an announcement.
func (c ControllerEnd) Announce(announcement Announcement) error {
	return c.stream.SendMsg(messageFrame{Message: Message{Announcement: &announcement}})
}

// SendCounted sends the names to count.
func (c ControllerEnd) SendCounted(names []string) error {
	return c.stream.SendMsg(messageFrame{Message: Message{Counted: names}})
}

// Send sends an update.
func (c ControllerEnd) Send(update Update) error {
	attaches := len(metadata.ValueFromIncomingContext(c.Context(), attachedHeader)) > 0
	send := func(update *Update, more bool) error {
		frame := messageFrame{Message: Message{Update: update}, More: more}
		if attaches {
			return c.stream.SendMsg(attachingFrame(frame))
		}
		return c.stream.SendMsg(frame)
	}
	sendPart := func(part model.Delta) error { return send(&Update{Delta: part}, true) }
	var err error
	update.Delta.Put, err = sendLeading(update.Delta.Put, entrySize, func(chunk []model.Entry) error {
		return sendPart(model.Delta{Put: chunk})
	})
	if err != nil {
		return err
	}
	update.Delta.Delete, err = sendLeading(update.Delta.Delete, keySize, func(chunk []model.Key) error {
		return sendPart(model.Delta{Delete: chunk})
	})
	if err != nil {
		return err
	}
	return send(&update, false)
}

// Receive waits for the next whole report, whose holdings may have this many bytes.
func (c ControllerEnd) Receive(budget int) (Report, error) {
	var holdings []Holding
	for {
		var frame reportFrame
		if err := c.stream.RecvMsg(&frame); err != nil {
			return Report{}, err
		}
		for _, holding := range frame.Holdings {
			budget -= holding.Size()
		}
		if budget < 0 || frame.Status.size() > maxStatusBytes || len(frame.Traffic) > MaxTrafficNames {
			return Report{}, ErrTooLarge
		}
		holdings = append(holdings, frame.Holdings...)
		if !frame.More {
			frame.Holdings = holdings
			return frame.Report, nil
		}
	}
}

// sendLeading cuts items into chunks, sends all but the last, and returns that one.
func sendLeading[T any](items []T, size func(T) int, send func([]T) error) ([]T, error) {
	start, bytes := 0, 0
	for i, item := range items {
		if bytes += size(item); bytes <= chunkBytes || i == start {
			continue
		}
		if err := send(items[start:i]); err != nil {
			return nil, err
		}
		start, bytes = i, size(item)
	}
	return items[start:], nil
}

func keySize(key model.Key) int {
	return itemBytes + len(key.Kind) + len(key.Group) + len(key.HostSet) + len(key.Name)
}

func entrySize(entry model.Entry) int { return keySize(entry.Key) + len(entry.Body) }

func (s Status) size() int {
	size := len(s.Build.Version) + len(s.Unready) + len(s.Source)
	for _, replica := range s.Replicas {
		size += itemBytes + len(replica.Name) + len(replica.Build.Version)
	}
	return size
}

// Size returns roughly the bytes of a holding, on the wire or in memory.
func (h Holding) Size() int {
	size := keySize(h.Key) + len(h.Hash)
	for _, r := range h.Rejections {
		o := r.Origin
		size += keySize(r.Key) + len(r.Hash) + len(r.Reason) +
			itemBytes + len(o.Kind) + len(o.Namespace) + len(o.Name) + len(o.Field) + len(o.Path) + len(o.Service) + len(o.ServicePort)
	}
	return size
}
