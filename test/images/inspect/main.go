// Command inspect shows the test node's own tests what a container sees. Given
// no port, it exits at once with the status that --exit names.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

func main() {
	address := flag.String("listen", "", "where to serve HTTP, and to echo UDP")
	status := flag.Int("exit", 0, "the exit status")
	stubborn := flag.Bool("ignore-sigterm", false, "keep running after SIGTERM")
	flag.Parse()

	terminate := make(chan os.Signal, 1)
	signal.Notify(terminate, syscall.SIGTERM)
	fmt.Println("started", time.Now().UnixNano())
	if *address != "" {
		go func() { log.Fatal(http.ListenAndServe(*address, handler())) }()
		go func() { log.Fatal(echoUDP(*address)) }()
		<-terminate
		fmt.Println("terminated", time.Now().UnixNano())
	}
	if *stubborn {
		select {}
	}
	os.Exit(*status)
}

func handler() http.Handler {
	mux := http.NewServeMux()
	answer := func(pattern string, look func(subject string) (string, error)) {
		mux.HandleFunc(pattern+"/{subject...}", func(w http.ResponseWriter, r *http.Request) {
			text, err := look(r.PathValue("subject"))
			if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
				return
			}
			fmt.Fprint(w, text)
		})
	}
	answer("/user", func(string) (string, error) { return fmt.Sprint(os.Getuid()), nil })
	answer("/env", func(name string) (string, error) { return os.Getenv(name), nil })
	answer("/write", func(path string) (string, error) { return "", os.WriteFile("/"+path, []byte("written"), 0o600) })
	answer("/read", func(path string) (string, error) {
		content, err := os.ReadFile("/" + path)
		return string(content), err
	})
	answer("/resolve", func(name string) (string, error) {
		addresses, err := net.LookupHost(name)
		return strings.Join(addresses, " "), err
	})
	return mux
}

func echoUDP(address string) error {
	conn, err := net.ListenPacket("udp", address)
	if err != nil {
		return err
	}
	datagram := make([]byte, 1500)
	for {
		size, client, err := conn.ReadFrom(datagram)
		if err != nil {
			return err
		}
		if _, err := conn.WriteTo(datagram[:size], client); err != nil {
			return err
		}
	}
}
