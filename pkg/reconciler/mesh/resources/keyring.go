package resources

import (
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"lintel.dev/lintel/pkg/apis/trust/v1alpha1"
	"lintel.dev/lintel/pkg/internal/pki"
	"lintel.dev/lintel/pkg/internal/rotation"
)

// KeyringSecret holds the anchors. It is one object, so that a step moves all of them or none.
const KeyringSecret = "lintel-trust-anchor" //nolint:gosec // A name.

const (
	stateKey     = "state.json"
	stateVersion = 1
)

// keyringState is absent from a Secret in which a user hands over an anchor.
type keyringState struct {
	Version int                     `json:"version"`
	Stage   v1alpha1.RotationStep   `json:"stage,omitempty"`
	Reason  v1alpha1.RotationReason `json:"reason,omitempty"`
	Request string                  `json:"request,omitempty"`
}

// ReadKeyring returns the zero keyring for a missing Secret.
func ReadKeyring(secret *corev1.Secret) (rotation.Keyring, error) {
	if isBlank(secret) {
		return rotation.Keyring{}, nil
	}
	state := keyringState{Version: stateVersion}
	if text, stored := secret.Data[stateKey]; stored && json.Unmarshal(text, &state) != nil {
		return rotation.Keyring{}, corrupt("Secret", secret, stateKey, errors.New("it is not the JSON that Lintel wrote"))
	}
	if state.Version != stateVersion {
		return rotation.Keyring{}, &rotation.Fault{Reason: "UnknownFormat", Message: fmt.Sprintf(
			"Secret %s/%s has format %d, and this release reads %d; run the release that wrote it", secret.Namespace, secret.Name, state.Version, stateVersion)}
	}
	keyring := rotation.Keyring{Stage: state.Stage, Reason: state.Reason, Request: state.Request}
	var errs [3]error
	keyring.Current, errs[0] = readAnchor(secret, tlsSlot)
	keyring.Next, errs[1] = readAnchor(secret, nextSlot)
	keyring.Previous, errs[2] = readAnchor(secret, previousSlot)
	for _, err := range errs {
		if err != nil {
			return rotation.Keyring{}, err
		}
	}
	if !keyring.Current.Exists() {
		return rotation.Keyring{}, corrupt("Secret", secret, tlsSlot.chain, errors.New("it is missing"))
	}
	if !fitsStage(keyring) {
		return rotation.Keyring{}, corrupt("Secret", secret, stateKey, fmt.Errorf("the anchors and keys beside it do not fit the stage %.40q", state.Stage))
	}
	return keyring, nil
}

func readAnchor(secret *corev1.Secret, s slot) (pki.Pair, error) {
	pair, err := s.readAny(secret)
	if err != nil || !pair.Exists() {
		return pair, err
	}
	// Trust ends at an anchor, whoever signed it.
	pair.Chain = pair.Chain[:1]
	// One without a key is Linkerd's already, and will never sign here.
	if err := (pki.Request{Role: pki.Anchor}).Fits(pair.Certificate()); err != nil && pair.HasKey() {
		return pki.Pair{}, corrupt("Secret", secret, s.chain, err)
	}
	return pair, nil
}

func fitsStage(k rotation.Keyring) bool {
	switch k.Stage {
	case "":
		return !k.Next.Exists() && !k.Previous.Exists()
	case v1alpha1.StepDistributing:
		return k.Next.HasKey() && !k.Previous.Exists()
	case v1alpha1.StepSwitching:
		return k.Current.HasKey() && k.Previous.Exists() && !k.Next.Exists()
	case v1alpha1.StepRecovering, v1alpha1.StepDropping:
		return k.Current.HasKey() && !k.Next.Exists()
	default:
		return false
	}
}

// MakeKeyring has the current anchor where an Issuer of cert-manager's looks for it.
func MakeKeyring(stored *corev1.Secret, namespace string, k rotation.Keyring) *corev1.Secret {
	secret := editSecret(stored, namespace, KeyringSecret, corev1.SecretTypeOpaque)
	tlsSlot.write(secret, k.Current)
	nextSlot.write(secret, k.Next)
	previousSlot.write(secret, k.Previous)
	// Strings and a number always encode.
	secret.Data[stateKey], _ = json.Marshal(keyringState{Version: stateVersion, Stage: k.Stage, Reason: k.Reason, Request: k.Request})
	return secret
}
