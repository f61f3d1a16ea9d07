package recovery

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"lintel.dev/lintel/pkg/internal/fleet/identity"
)

// ErrRefused is all that the hub tells of a site that is unknown, revoked, or has another key.
var ErrRefused = errors.New("the hub refuses to let this site back in; if it was revoked or deleted, `lintel fleet token` lets it join anew")

// Recover proves to the hub at url that the site has key, and returns a bootstrap token.
func Recover(ctx context.Context, url string, site identity.Site, key *identity.Key) (identity.Token, error) {
	url = strings.TrimSuffix(url, "/")
	nonce, err := post(ctx, url+noncePath, nil)
	if err != nil {
		return identity.Token{}, err
	}
	p := proof{Site: site, Nonce: nonce}
	if p.Signature, err = key.Sign(p.signed()); err != nil {
		return identity.Token{}, err
	}
	body, err := json.Marshal(p)
	if err != nil {
		return identity.Token{}, err
	}
	sealed, err := post(ctx, url+tokenPath, body)
	if err != nil {
		return identity.Token{}, err
	}
	return key.Open(sealed)
}

func post(ctx context.Context, url string, body []byte) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	// Whoever is on the line must not be able to send the agent to an address inside the site.
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
		return string(answer), err
	case http.StatusForbidden:
		return "", ErrRefused
	default:
		return "", fmt.Errorf("%s answered %d %s", url, response.StatusCode, http.StatusText(response.StatusCode))
	}
}
