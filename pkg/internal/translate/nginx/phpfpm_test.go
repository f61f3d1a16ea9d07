package nginx_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"lintel.dev/lintel/pkg/internal/ingresstest"
	"lintel.dev/lintel/test/await"
)

const phpScript = `<?php
http_response_code(201);
header("Set-Cookie: a=1");
header("Set-Cookie: b=2", false);
echo implode("|", [$_SERVER["REQUEST_METHOD"], $_SERVER["SCRIPT_NAME"], $_GET["q"], $_SERVER["HTTP_HOST"], $_SERVER["HTTP_X_TAG"],
	$_SERVER["HTTP_PROXY"] ?? "no proxy", $_SERVER["SHOP"], strlen(file_get_contents("php://input"))]), "|", str_repeat("x", 200000);
`

// startPHP serves the script as index.php of the folder that it returns.
func startPHP(t *testing.T) (address, root string) {
	programs, _ := filepath.Glob("/usr/sbin/php-fpm*")
	if onPath, err := exec.LookPath("php-fpm"); err == nil {
		programs = append(programs, onPath)
	}
	if len(programs) == 0 {
		if os.Getenv("CI") != "" {
			t.Fatal("php-fpm is not installed")
		}
		t.Skip("php-fpm is not installed")
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address, root = free.Addr().String(), t.TempDir()
	_ = free.Close()
	config := fmt.Sprintf("[global]\nerror_log = %s/log\n[www]\nlisten = %s\npm = static\npm.max_children = 1\n", root, address)
	for name, text := range map[string]string{"fpm.conf": config, "index.php": phpScript} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	php := exec.CommandContext(t.Context(), programs[0], "--nodaemonize", "--allow-to-run-as-root", "-n", "--fpm-config", root+"/fpm.conf")
	php.Cancel = func() error { return php.Process.Signal(os.Interrupt) }
	if err := php.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = php.Wait() })
	await.Until(t, "php-fpm to listen", func() error {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	return address, root
}

func TestFastCGIRunsPHP(t *testing.T) {
	address, root := startPHP(t)
	s := ingresstest.New(t)
	s.ServiceAt("php", address)
	s.ConfigMap("params", Values{"SCRIPT_FILENAME": root + "$fastcgi_script_name", "SHOP": "$host"})
	s.Ingress("shop", Values{"backend-protocol": "FCGI", "fastcgi-index": "index.php", "fastcgi-params-configmap": "params"},
		"shop.test Prefix / php")

	reply := s.Do(http.MethodPut, "http://shop.test/?q=a+b", strings.NewReader(strings.Repeat("y", 100000)), "X-Tag: 1", "X-Tag: 2", "Proxy: evil")
	expected := "PUT|/index.php|a b|shop.test|1, 2|no proxy|shop.test|100000|" + strings.Repeat("x", 200000)
	if reply.Status != http.StatusCreated || reply.Body != expected || len(reply.Header.Values("Set-Cookie")) != 2 || reply.Header.Get("Status") != "" {
		t.Errorf("got %d %v %.200q", reply.Status, reply.Header, reply.Body)
	}
	s.WantStatus(http.StatusNotFound, "http://shop.test/absent.php")
}
