package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/google/licensecheck"
)

// accepted are the licences that leave Lintel's own code free of conditions. MPL-2.0
// binds only its own files, which are linked unchanged.
var accepted = []string{"Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "MIT", "MPL-2.0", "Unlicense"}

var legalName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)

func legalFiles(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && legalName.MatchString(entry.Name()) && filepath.Ext(entry.Name()) != ".go" {
			files = append(files, filepath.Join(dir, entry.Name()))
		}
	}
	return files, nil
}

// identify returns the SPDX names of the licences of the module in dir.
func identify(dir string) ([]string, error) {
	files, err := legalFiles(dir)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		for _, match := range licensecheck.Scan(text).Match {
			if !slices.Contains(accepted, match.ID) {
				return nil, fmt.Errorf("%s has the licence %s: drop the module, or review the licence and add it to the accepted ones",
					filepath.Base(file), match.ID)
			}
			names = append(names, match.ID)
		}
	}
	if len(names) == 0 {
		return nil, errors.New("no licence was recognised")
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}
