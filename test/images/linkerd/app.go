package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"
)

const betweenCalls = 200 * time.Millisecond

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

	mux := http.NewServeMux()
	mux.HandleFunc("GET /ready", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get(clientHeader) == "" {
			http.Error(w, "the call was not authenticated", http.StatusForbidden)
		}
		fmt.Fprint(w, r.Header.Get(clientHeader))
	})
	return serve(ctx, &http.Server{Addr: ":" + appPort, Handler: mux}, func() {
		<-calling
		if *peer != "" {
			awaitWithdrawal()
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
