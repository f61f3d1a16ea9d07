package work

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
)

// probePause follows a probe that has failed.
const probePause = 2 * time.Second

// reach is what is known of the way to the hub since some moment.
type reach int

const (
	// hubless is for a site that follows no hub, and so cannot be cut off from one.
	hubless reach = iota
	untried
	reached
	missed
)

// uplink finds out, when asked, whether the hub can be reached. It is safe for concurrent use.
type uplink struct {
	mu sync.Mutex
	// asked is nil except while run is running.
	asked chan struct{}
	// A probe is wanted that begins no earlier than wanted. Reached and missed are when the last of each kind began.
	wanted, reached, missed time.Time
}

// since also asks for another probe, unless one has succeeded.
func (u *uplink) since(moment time.Time) reach {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case !u.reached.Before(moment):
		return reached
	case u.asked == nil:
		return hubless
	case moment.After(u.wanted):
		u.wanted = moment
	}
	signal(u.asked)
	if u.missed.Before(moment) {
		return untried
	}
	return missed
}

func (u *uplink) locked(do func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	do()
}

// run calls probed after each probe, until ctx ends.
func (u *uplink) run(ctx context.Context, probe func(context.Context) bool, probed func()) {
	asked := make(chan struct{}, 1)
	u.locked(func() { u.asked = asked })
	defer u.locked(func() { u.asked = nil })
	for {
		select {
		case <-ctx.Done():
			return
		case <-asked:
		}
		var needed bool
		if u.locked(func() { needed = u.reached.Before(u.wanted) }); !needed {
			continue
		}
		began := time.Now()
		if probe(ctx) {
			u.locked(func() { u.reached = began })
			probed()
			continue
		}
		u.locked(func() { u.missed = began })
		select {
		case <-ctx.Done():
		case <-time.After(probePause):
		}
	}
}

// answersAnew reports whether a server answers, with whatever status, on a new connection. One that
// is open proves nothing: it outlives a change of a firewall, a Service or a name that bars the next.
func answersAnew(ctx context.Context, client rest.Interface) bool {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	answers := func(request *rest.Request) bool {
		err := request.AbsPath("/version").MaxRetries(0).Do(ctx).Error()
		_, refused := errors.AsType[*apierrors.StatusError](err)
		return err == nil || refused
	}
	// The first request retires the open connection, whose watches go on.
	return answers(client.Get().SetHeader("Connection", "close")) && answers(client.Get())
}
