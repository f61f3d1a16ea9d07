package diagnostics

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/model"
)

const private = "very private!!!"

type source struct{}

func (source) Current() Dump {
	return Dump{Resources: []model.Entry{
		model.Encode(&model.Secret{Name: "tls", PrivateKey: model.Sensitive(private), Opaque: model.Sensitive(private)}),
		model.Encode(&model.Backend{Name: "web"}),
		model.Encode(&model.Backend{Name: "api"}),
	}}
}

func (source) LastRejected() Dump {
	key := model.Key{Kind: "Future", Name: "x"}
	return Dump{
		Rejections: []model.Rejection{{Key: key, Reason: "unknown"}},
		Resources:  []model.Entry{{Key: key, Body: []byte(`{"password":"` + private + `"}`)}},
	}
}

func TestDumps(t *testing.T) {
	server := httptest.NewServer(Handler(source{}))
	defer server.Close()
	for path, want := range map[string]string{
		"current":              "api web tls",
		"current?kind=Backend": "api web",
		"current?name=tls":     "tls",
		"rejected":             "x unknown",
		"rejected?name=other":  "",
	} {
		response, err := http.Get(server.URL + "/debug/config/" + path)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		var dump Dump
		if err := json.Unmarshal(body, &dump); err != nil {
			t.Fatalf("%s: %v in %s", path, err, body)
		}

		var got []string
		for _, entry := range dump.Resources {
			got = append(got, entry.Key.Name)
		}
		for _, rejection := range dump.Rejections {
			got = append(got, rejection.Reason)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s shows %q, want %q", path, got, want)
		}
		if text := string(body); strings.Contains(text, private) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(private))) {
			t.Errorf("%s shows a secret value:\n%s", path, body)
		}
	}
}

func TestListensOnLoopbackAlone(t *testing.T) {
	listener, err := Port(0).Listen()
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if address := listener.Addr().(*net.TCPAddr); !address.IP.IsLoopback() {
		t.Errorf("Listening on %v", address)
	}
}
