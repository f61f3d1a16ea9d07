// Command lintel is Lintel's command line.
package main

import (
	"os"

	"lintel.dev/lintel/pkg/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
