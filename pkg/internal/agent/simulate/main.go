// Command simulate joins many sites to a hub and runs them until it is stopped. Each has the agent's
// own code, key and connection; only its cluster lives in memory.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"time"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/signals"

	"lintel.dev/lintel/pkg/internal/agent/link"
	"lintel.dev/lintel/pkg/internal/agent/work"
	"lintel.dev/lintel/pkg/internal/agent/work/worktest"
	"lintel.dev/lintel/pkg/internal/fleet/entry"
	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

// inviters is how many runs of `lintel fleet token` go on at once.
const inviters = 32

func main() {
	kubeconfig := flag.String("kubeconfig", "", "An administrator's of the hub, with the authority in it or beside it.")
	sites := flag.Int("sites", 10, "How many sites to run.")
	flag.Parse()
	if *kubeconfig == "" {
		log.Fatal("name the hub with -kubeconfig")
	}
	if err := run(signals.NewContext(), *kubeconfig, *sites); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, kubeconfig string, sites int) error {
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	if err := rest.LoadTLSFiles(config); err != nil {
		return err
	}
	config.QPS = -1
	operator, err := entry.NewOperator(config)
	if err != nil {
		return err
	}
	logger, err := zap.NewProduction(zap.IncreaseLevel(zap.WarnLevel))
	if err != nil {
		return err
	}
	agents, ctx := errgroup.WithContext(logging.WithLogger(ctx, logger.Sugar()))
	turns := make(chan struct{}, inviters)
	for i := range sites {
		agents.Go(func() error {
			turns <- struct{}{}
			site, token, err := operator.Invite(ctx, entry.Invitation{Name: fmt.Sprintf("shop-%d", i), Lifetime: time.Hour})
			<-turns
			if err != nil {
				return err
			}
			return runAgent(ctx, identity.Credential{Site: identity.Of(site), Token: token.Value, Hub: identity.Hub{Server: config.Host, Authority: string(config.CAData)}})
		})
	}
	return agents.Wait()
}

func runAgent(ctx context.Context, invitation identity.Credential) error {
	data, err := invitation.Encode()
	if err != nil {
		return err
	}
	worker := work.New(worktest.NewSite(), work.DefaultOptions())
	hub := link.New(link.Options{
		Secrets: secrets{
			identity.BootstrapSecret:  {ObjectMeta: metav1.ObjectMeta{Name: identity.BootstrapSecret}, Data: data},
			identity.CredentialSecret: {ObjectMeta: metav1.ObjectMeta{Name: identity.CredentialSecret}},
		},
		Heartbeat: link.MaxHeartbeat,
		Observer:  observer(invitation.Site.Name),
		Check:     func(context.Context) error { return nil },
		Follow:    worker.Follow,
	})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return worker.Run(ctx) })
	group.Go(func() error { return hub.Run(ctx) })
	return group.Wait()
}

type observer string

func (observer) Obtained(link.Occasion, identity.Credential) {}
func (o observer) Troubled(err error)                        { log.Printf("%s: %v", o, err) }

// secrets need no lock, since a Link has one goroutine.
type secrets map[string]*corev1.Secret

func (s secrets) Get(_ context.Context, name string, _ metav1.GetOptions) (*corev1.Secret, error) {
	if s[name] == nil {
		return nil, apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}
	return s[name], nil
}

func (s secrets) Update(_ context.Context, secret *corev1.Secret, _ metav1.UpdateOptions) (*corev1.Secret, error) {
	s[secret.Name] = secret
	return secret, nil
}

func (s secrets) Delete(_ context.Context, name string, _ metav1.DeleteOptions) error {
	delete(s, name)
	return nil
}
