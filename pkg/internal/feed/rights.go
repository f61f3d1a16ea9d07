package feed

import (
	"context"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/logging"

	"lintel.dev/lintel/pkg/internal/apiready"
)

// MayList reports whether a list is allowed, by asking for one item until the API server answers.
// An informer without the right would wait for ever.
func MayList[List any](ctx context.Context, list func(context.Context, metav1.ListOptions) (List, error)) (allowed bool, err error) {
	err = await(ctx, "the API server", func(ctx context.Context) error {
		err := apiready.Ask(ctx, kubeclient.Get(ctx).Discovery(), func() error {
			_, err := list(ctx, metav1.ListOptions{Limit: 1})
			return err
		})
		if allowed = err == nil; apierrors.IsForbidden(err) {
			return nil
		}
		return err
	})
	return allowed, err
}

// AwaitList returns once a list is allowed, and meanwhile logs why it is not.
func AwaitList[List any](ctx context.Context, what string, list func(context.Context, metav1.ListOptions) (List, error)) error {
	return await(ctx, "the right to list "+what, func(ctx context.Context) error {
		_, err := list(ctx, metav1.ListOptions{Limit: 1})
		return err
	})
}

func await(ctx context.Context, what string, attempt func(context.Context) error) error {
	var logged string
	return wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		bounded, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		err := attempt(bounded)
		if err != nil && ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			logging.FromContext(ctx).Warnw("Waiting for "+what, zap.Error(err))
		}
		return err == nil, nil
	})
}
