package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"sync/atomic"
	"time"
)

const betweenCalls = 150 * time.Millisecond

// runApp never retries, so each fault of the mesh shows as a line with "call failed".
func runApp(ctx context.Context, flags *flag.FlagSet, args []string) error {
	peer := flags.String("peer", "", "The SERVICE.NAMESPACE.svc:PORT to call, if any.")
	mesh := flags.String("mesh", "", "Not empty if the pod has a proxy, which is then awaited.")
	if err := flags.Parse(args); err != nil {
		return err
	}
	for *mesh != "" {
		if _, err := get(ctx, adminPort, ""); err == nil {
			break
		}
		if !sleep(ctx, poll) {
			return nil
		}
	}

	calling := make(chan struct{})
	go func() {
		defer close(calling)
		for *peer != "" && sleep(ctx, betweenCalls) {
			if answer, err := get(context.WithoutCancel(ctx), outboundPort, *peer); err != nil {
				log.Printf("call failed: %s: %q", *peer, err)
			} else {
				log.Printf("call ok: %s knows us as %s", *peer, answer)
			}
		}
	}()

	var served atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("GET /ready", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		served.Add(1)
		if r.Header.Get(clientHeader) == "" {
			http.Error(w, "the call was not authenticated", http.StatusForbidden)
		}
		fmt.Fprint(w, r.Header.Get(clientHeader))
	})
	// It serves until calls stop coming, however long a loaded machine takes to withdraw its endpoint.
	return serve(ctx, &http.Server{Addr: ":" + appPort, Handler: mux}, func() {
		<-calling
		for before := int64(-1); *peer != "" && before != served.Load(); linger() {
			before = served.Load()
		}
	})
}

func get(ctx context.Context, port, host string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://127.0.0.1:"+port, nil)
	if err != nil {
		return nil, err
	}
	request.Host = host
	return fetch(request, &http.Transport{DisableKeepAlives: true})
}
