// Command gendocs writes the manual's reference pages into a folder, from the declarations that the programs use.
package main

import (
	"flag"
	"log"
	"os"
	"path/filepath"

	"lintel.dev/lintel/pkg/internal/flags"
	"lintel.dev/lintel/pkg/internal/translate/nginx"
	"lintel.dev/lintel/pkg/internal/translate/nginx/snippet"
)

func main() {
	folder := flag.String("o", "docs/reference", "the folder to write to")
	flag.Parse()
	routePolicy, err := apiReference("pkg/apis/edge/v1alpha1", "RoutePolicy", routePolicyIntro)
	if err != nil {
		log.Fatal(err)
	}
	for name, page := range map[string]string{
		"annotations.md": nginx.AnnotationsReference(),
		"configmap.md":   nginx.ConfigMapReference(),
		"flags.md":       flags.Reference(),
		"routepolicy.md": routePolicy,
		"snippets.md":    snippet.Reference(),
	} {
		if err := os.WriteFile(filepath.Join(*folder, name), []byte(page), 0o644); err != nil { //nolint:gosec // The pages are public.
			log.Fatal(err)
		}
	}
}
