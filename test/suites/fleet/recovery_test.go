//go:build linux && suite

package fleet

import (
	"bytes"
	"crypto"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/keyutil"

	"lintel.dev/lintel/test/await"
)

// awaitRecovery proves a stored key at the hub's recovery endpoint, as an agent would. The hub's verdict must have the status.
func (h *hub) awaitRecovery(t *testing.T, stored *corev1.Secret, want int) {
	t.Helper()
	key, err := keyutil.ParsePrivateKeyPEM(stored.Data["key"])
	if err != nil {
		t.Fatal(err)
	}
	name, uid := stored.Data["site"], stored.Data["uid"]
	await.Until(t, "the verdict of the recovery endpoint", func() error {
		status, nonce, err := post(h.recoveryURL+"/v1/nonce", nil)
		if status != http.StatusOK {
			return fmt.Errorf("asking for a nonce gives %d (%w)", status, err)
		}
		digest := sha256.Sum256(fmt.Appendf(nil, "lintel fleet recovery 1 %q %q %q", name, uid, nonce))
		signature, err := key.(crypto.Signer).Sign(rand.Reader, digest[:], crypto.SHA256)
		if err != nil {
			return err
		}
		encoded, err := json.Marshal(signature)
		if err != nil {
			return err
		}
		proof := fmt.Appendf(nil, `{"site": {"name": %q, "uid": %q}, "nonce": %q, "signature": %s}`, name, uid, nonce, encoded)
		if status, _, err = post(h.recoveryURL+"/v1/token", proof); status != http.StatusOK && status != http.StatusForbidden {
			return fmt.Errorf("the proof gives %d (%w)", status, err)
		}
		if status != want {
			t.Errorf("The proof gives %d, want %d", status, want)
		}
		return nil
	})
}

func post(url string, body []byte) (status int, answer []byte, err error) {
	response, err := http.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	return response.StatusCode, answer, err
}
