package accesslog

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/klauspost/compress/gzip"
)

// Destination is where a log goes. The zero value is standard output.
type Destination struct {
	Stderr bool   `json:"stderr,omitempty"`
	File   string `json:"file,omitempty"`
	Syslog Syslog `json:"syslog,omitzero"`

	// A batch is written once it has BatchBytes [64 KiB], or its first line has
	// waited for Delay [100 ms].
	BatchBytes int           `json:"batchBytes,omitempty"`
	Delay      time.Duration `json:"delay,omitempty"`
	// GzipLevel, if set, compresses each batch for a file or a stream.
	GzipLevel int `json:"gzipLevel,omitempty"`
}

// Syslog sends each line as a UDP datagram in the form of RFC 3164.
type Syslog struct {
	// Address is host:port.
	Address string `json:"address"`
	// Priority is the facility times eight, plus the severity.
	Priority   int    `json:"priority"`
	Tag        string `json:"tag"`
	NoHostname bool   `json:"noHostname,omitempty"`
}

func (d Destination) writer(stdout io.Writer) func(batch) error {
	switch {
	case d.Syslog.Address != "":
		return (&syslogWriter{Syslog: d.Syslog}).write
	case d.File != "":
		return d.appendToFile
	case d.Stderr:
		return func(b batch) error { return d.encode(os.Stderr, b) }
	default:
		return func(b batch) error { return d.encode(stdout, b) }
	}
}

func (d Destination) appendToFile(b batch) error {
	//nolint:gosec // Log shippers run as other users.
	file, err := os.OpenFile(d.File, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(d.encode(file, b), file.Close())
}

func (d Destination) encode(to io.Writer, b batch) error {
	if d.GzipLevel == 0 {
		_, err := to.Write(b.text)
		return err
	}
	member, err := gzip.NewWriterLevel(to, d.GzipLevel)
	if err != nil {
		return err
	}
	_, err = member.Write(b.text)
	return errors.Join(err, member.Close())
}

const (
	// resolveInterval is how long the address of a syslog server is trusted.
	resolveInterval = 30 * time.Second
	// maxDatagram is where nginx cuts a message too.
	maxDatagram = 4096
)

type syslogWriter struct {
	Syslog
	server   *net.UDPAddr
	resolved time.Time
}

func (w *syslogWriter) write(b batch) error {
	if time.Since(w.resolved) > resolveInterval {
		server, err := net.ResolveUDPAddr("udp", w.Address)
		if err != nil {
			return err
		}
		w.server, w.resolved = server, time.Now()
	}
	conn, err := net.DialUDP("udp", nil, w.server)
	if err != nil {
		return err
	}
	defer conn.Close()

	message := fmt.Appendf(nil, "<%d>%s ", w.Priority, time.Now().Format(time.Stamp))
	if hostname, err := os.Hostname(); err == nil && !w.NoHostname {
		message = fmt.Appendf(message, "%s ", hostname)
	}
	message = fmt.Appendf(message, "%s: ", w.Tag)
	head, start := len(message), 0
	for _, end := range b.ends {
		message, start = append(message[:head], b.text[start:end-len("\n")]...), end
		if _, err := conn.Write(message[:min(len(message), maxDatagram)]); err != nil {
			return err
		}
	}
	return nil
}
