package model_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"lintel.dev/lintel/pkg/internal/model"
)

func TestSecretsTravelWholeAndShowRedacted(t *testing.T) {
	const key = "very private"
	secret := &model.Secret{Name: "a", Certificate: []byte("public"), PrivateKey: []byte(key), Opaque: []byte(key)}
	entry := model.Encode(secret)
	if decoded, err := entry.Decode(); err != nil || !cmp.Equal(decoded, model.Resource(secret)) {
		t.Fatalf("decoded %v, %v", decoded, err)
	}
	unknown := entry
	unknown.Key.Kind = "Future"
	dumped, _ := json.Marshal(secret)
	for _, shown := range []string{
		string(dumped), string(entry.Redacted().Body), string(unknown.Redacted().Body),
		fmt.Sprintf("%v %+v %#v %s %x", secret, secret, secret, secret.PrivateKey, secret.Opaque), fmt.Sprint(entry),
	} {
		for _, form := range []string{key, base64.StdEncoding.EncodeToString([]byte(key)), fmt.Sprintf("%x", key), "118 101 114"} {
			if strings.Contains(shown, form) {
				t.Errorf("the key shows in %s", shown)
			}
		}
	}
	if _, err := unknown.Decode(); !errors.Is(err, model.ErrUnknownKind) {
		t.Errorf("an unknown kind gives %v", err)
	}
}

func TestTheHashFollowsEvenRedactedContent(t *testing.T) {
	hash := func(key string) model.Hash {
		return model.Encode(&model.Secret{Name: "a", PrivateKey: []byte(key)}).Hash
	}
	first, same, other := hash("1"), hash("1"), hash("2")
	if first != same || first == other {
		t.Errorf("got %s, %s and %s", first, same, other)
	}
}
