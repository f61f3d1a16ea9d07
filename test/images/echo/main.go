// Command echo is an application for the test node to run. It serves package
// echo on TCP port 8080, and on SIGTERM finishes its open requests and exits.
package main

import (
	"context"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"lintel.dev/lintel/test/echo"
)

func main() {
	terminate := make(chan os.Signal, 1)
	signal.Notify(terminate, syscall.SIGTERM)
	server := &http.Server{Addr: ":8080", Handler: echo.Handler(os.Getenv("HOSTNAME"))}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		log.Fatal(err)
	case <-terminate:
	}
	if err := server.Shutdown(context.Background()); err != nil {
		log.Fatal(err)
	}
}
