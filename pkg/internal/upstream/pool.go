package upstream

import (
	"cmp"
	"slices"
	"time"

	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/silence"
)

const (
	defaultIdleConns   = 320
	defaultIdleTimeout = time.Minute
	// An endpoint's idle connections are looked at after reapEvery, and then less and less often while none is used.
	reapEvery        = time.Second
	longestReapPause = 15 * time.Second
)

// idleConns is a stack: the warmest connection is used, and the rest expire.
type idleConns []*conn

// keepalive returns the bounds of a route over those of the settings.
func (m *Manager) keepalive(route *model.Keepalive) model.Keepalive {
	global := &m.settings.Load().Keepalive
	return model.Keepalive{
		Disabled: route.Disabled || global.Disabled,
		Idle:     cmp.Or(route.Idle, global.Idle, defaultIdleConns),
		Requests: cmp.Or(route.Requests, global.Requests),
		Age:      cmp.Or(route.Age, global.Age),
		Timeout:  cmp.Or(route.Timeout, global.Timeout, defaultIdleTimeout),
	}
}

// takeIdle returns a connection that was opened with that identity, or nil.
func (e *endpoint) takeIdle(identity tlsIdentity) *conn {
	e.mu.Lock()
	defer e.mu.Unlock()
	stack := e.idle[identity]
	if stack == nil || len(*stack) == 0 {
		return nil
	}
	top := len(*stack) - 1
	c := (*stack)[top]
	(*stack)[top], *stack = nil, (*stack)[:top]
	return c
}

// keep pools a connection whose exchange ended cleanly, or closes it.
func (e *endpoint) keep(c *conn, bounds *model.Keepalive) {
	now := silence.Now()
	c.idleSince, c.expires = now, now+bounds.Timeout
	spent := bounds.Disabled || bounds.Requests > 0 && c.requests >= bounds.Requests ||
		bounds.Age > 0 && now-c.opened >= bounds.Age
	if spent || !e.push(c, bounds.Idle) {
		c.close()
	}
}

func (e *endpoint) push(c *conn, limit int) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	stack := e.idle[c.identity]
	if e.retired || stack != nil && len(*stack) >= limit {
		return false
	}
	if stack == nil {
		if e.idle == nil {
			e.idle = map[tlsIdentity]*idleConns{}
		}
		stack = new(idleConns)
		e.idle[c.identity] = stack
	}
	*stack = append(*stack, c)
	if e.reaper == nil || e.reapPause > reapEvery {
		e.reapAfter(reapEvery)
	}
	return true
}

// reapAfter needs the lock.
func (e *endpoint) reapAfter(pause time.Duration) {
	if e.reapPause = pause; e.reaper == nil {
		e.reaper = time.AfterFunc(pause, e.reap)
	} else {
		e.reaper.Reset(pause)
	}
}

// reapPause returns how long an idle connection can do without a look: as long as it has been idle, but not past its end.
func (c *conn) reapPause(now time.Duration) time.Duration {
	return max(reapEvery, min(now-c.idleSince, c.expires-now, longestReapPause))
}

// reap closes the idle connections that have expired or that the backend closed.
func (e *endpoint) reap() {
	var dead []*conn
	now, pause := silence.Now(), longestReapPause
	e.mu.Lock()
	for identity, stack := range e.idle {
		*stack = slices.DeleteFunc(*stack, func(c *conn) bool {
			over := e.retired || now >= c.expires || now-c.idleSince > reapEvery && !c.quiet()
			if over {
				dead = append(dead, c)
			} else {
				pause = min(pause, c.reapPause(now))
			}
			return over
		})
		if len(*stack) == 0 {
			delete(e.idle, identity)
		}
	}
	if len(e.idle) > 0 {
		e.reapAfter(pause)
	} else if e.reaper != nil {
		e.reaper.Stop()
		e.reaper = nil
	}
	e.mu.Unlock()
	for _, c := range dead {
		c.close()
	}
}
