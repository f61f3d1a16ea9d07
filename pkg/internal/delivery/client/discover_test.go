package client

import (
	"context"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/zap"

	"lintel.dev/lintel/pkg/internal/delivery/deliverytest"
	"lintel.dev/lintel/pkg/internal/delivery/wire"
	"lintel.dev/lintel/pkg/internal/model"
	"lintel.dev/lintel/pkg/internal/tally"
	"lintel.dev/lintel/test/await"
)

type idlePlane struct{}

func (idlePlane) Apply(model.Delta) []model.Rejection { return nil }
func (idlePlane) Rejections() []model.Rejection       { return nil }
func (idlePlane) Ready() error                        { return nil }
func (idlePlane) Counts() (uint64, uint64)            { return 0, 0 }
func (idlePlane) Traffic() *tally.Table               { return &tally.Table{} }
func (idlePlane) SetZone(string)                      {}

func TestAStreamOutlastsItsName(t *testing.T) {
	cluster := deliverytest.NewCluster(t)
	replica := cluster.Start(t, "replica")
	replica.Apply(model.Delta{Snapshot: true})
	tokenFile := filepath.Join(t.TempDir(), "token")
	deliverytest.WriteFile(t, tokenFile, []byte(cluster.Token(t, deliverytest.Claims{})))
	c := New(Options{CAFile: cluster.CAFile, TokenFile: tokenFile, DataPlane: idlePlane{}, SetRuntime: func(wire.Runtime) {}, Logger: zap.NewNop().Sugar()})

	host, port, _ := net.SplitHostPort(replica.Address)
	answers := make(chan []string)
	ctx, cancel := context.WithCancel(t.Context())
	var following sync.WaitGroup
	defer following.Wait()
	defer cancel()
	following.Go(func() {
		c.followName(ctx, "controllers.example:"+port, func(context.Context, string) ([]string, error) {
			select {
			case answer := <-answers:
				if answer != nil {
					return answer, nil
				}
			case <-ctx.Done():
			}
			return nil, errors.New("the DNS is away")
		})
	})

	for i, answer := range [][]string{{host}, nil, {}, {host}, {host}} {
		answers <- answer
		entry := model.Encode(&model.Backend{Name: fmt.Sprint(i)})
		replica.Apply(model.Delta{Put: []model.Entry{entry}})
		await.Until(t, fmt.Sprint("a change to be served after the answer ", answer), func() error {
			if !replica.Verdict(entry.Key).Served {
				return errors.New("not served")
			}
			return nil
		})
	}
	if got := replica.Logs.FilterMessage("A proxy connected").Len(); got != 1 {
		t.Errorf("The proxy opened %d streams to the replica, want 1", got)
	}
}

func TestAWorkingLookupDoesNotHideAStreamsFault(t *testing.T) {
	c := New(Options{Logger: zap.NewNop().Sugar()})
	lookups, stream := faultLog{client: c}, faultLog{client: c}
	stream.report("replica", errors.New("refused"))
	lookups.clear()
	if err := c.Ready(); !strings.Contains(err.Error(), "refused") {
		t.Errorf("Ready() = %v, want the stream's fault", err)
	}
	stream.clear()
	if err := c.Ready(); strings.Contains(err.Error(), "refused") {
		t.Errorf("Ready() = %v after the fault has ended", err)
	}
}

func TestAStalledReplicaCostsNoMoreThanAnInventory(t *testing.T) {
	l := &link{unreported: map[model.Key]struct{}{}}
	for i := range 10 * minUnreported {
		l.touch([]model.Key{{Name: fmt.Sprint(i)}}, 10)
	}
	if l.unreported != nil {
		t.Errorf("%d changes are kept, want none and an inventory", len(l.unreported))
	}
}
