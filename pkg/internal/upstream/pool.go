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
	reapEvery          = time.Second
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
	if e.reaper == nil {
		e.reaper = time.AfterFunc(reapEvery, e.reap)
	}
	return true
}

// reap closes the idle connections that have expired or that the backend closed.
func (e *endpoint) reap() {
	var dead []*conn
	now := silence.Now()
	e.mu.Lock()
	for identity, stack := range e.idle {
		*stack = slices.DeleteFunc(*stack, func(c *conn) bool {
			unused := now-c.idleSince > reapEvery
			if unused {
				c.socket.Rest()
			}
			over := e.retired || now >= c.expires || unused && !c.quiet()
			if over {
				dead = append(dead, c)
			}
			return over
		})
		if len(*stack) == 0 {
			delete(e.idle, identity)
		}
	}
	if e.reaper != nil {
		e.reaper.Stop()
	}
	if e.reaper = nil; len(e.idle) > 0 {
		e.reaper = time.AfterFunc(reapEvery, e.reap)
	}
	e.mu.Unlock()
	for _, c := range dead {
		c.close()
	}
}
