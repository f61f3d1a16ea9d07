package apply

import (
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
)

// ErrForeign is the failure of an object that exists and is somebody else's.
var ErrForeign = errors.New("it exists already")

// refusalError is a failure that is decided here, and not by the API server.
type refusalError struct{ error }

func (e refusalError) Unwrap() error { return e.error }

// Lasting is Err without the failures that may pass by themselves, such as an outage.
func (r Result) Lasting() error {
	var lasting Result
	for _, outcome := range r {
		err := outcome.Err
		_, refused := errors.AsType[refusalError](err)
		if refused || malformed(err) || meta.IsNoMatchError(err) || apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			lasting = append(lasting, outcome)
		}
	}
	return lasting.Err()
}

func malformed(err error) bool {
	// The API server answers a field that is unknown or of the wrong type with a bare 500.
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err) ||
		err != nil && strings.Contains(err.Error(), "failed to create typed patch object")
}

// discreet keeps the values of a Secret, which the API server may quote, out of an error.
func discreet(ref Ref, err error) error {
	if ref.GroupKind() != secretKind || !malformed(err) {
		return err
	}
	where := "its fields, and that data is in base64"
	if status, is := errors.AsType[*apierrors.StatusError](err); is && status.ErrStatus.Details != nil && len(status.ErrStatus.Details.Causes) > 0 {
		where = status.ErrStatus.Details.Causes[0].Field
	}
	return refusalError{fmt.Errorf("the API server refuses it; check %s", where)}
}
