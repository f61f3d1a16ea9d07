// Package apiready tells an API server's answers from what it says while it starts.
// Then it knows no roles and no CRDs yet, and so refuses what it will allow a moment later.
package apiready

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
)

// Check returns an error unless the server is ready.
func Check(ctx context.Context, server discovery.DiscoveryInterface) error {
	if err := server.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error(); err != nil {
		// Not wrapped, or the probe's refusal would pass for an answer.
		return errors.New("the API server is not ready: " + err.Error())
	}
	return nil
}

// Ask returns a missing right or a missing kind only from a server that is ready. It may ask twice.
func Ask(ctx context.Context, server discovery.DiscoveryInterface, ask func() error) error {
	if err := ask(); !apierrors.IsForbidden(err) && !unknownPath(err) {
		return err
	}
	if err := Check(ctx, server); err != nil {
		return err
	}
	return ask()
}

// unknownPath is false for an object that the storage lacks, which the server then names.
func unknownPath(err error) bool {
	status, is := errors.AsType[*apierrors.StatusError](err)
	if !is || !apierrors.IsNotFound(err) {
		return false
	}
	details := status.ErrStatus.Details
	return details == nil || details.Name == "" || apierrors.IsUnexpectedServerError(err)
}
