package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
)

type module struct {
	path, version string
	dir           string
	programs      []string
}

// listedPackage is the part of `go list -json` that matters here.
type listedPackage struct {
	ImportPath, Name, Dir string
	Deps                  []string
	Module                *struct {
		Path, Version string
		Main          bool
	}
}

// linkedModules returns the dependencies of root's programs, sorted by path. It
// asks for each released system, so that the answer is the same on any machine.
func linkedModules(root string) ([]*module, error) {
	modules := map[string]*module{}
	for _, system := range []string{"linux", "darwin"} {
		packages, err := listPackages(root, system)
		if err != nil {
			return nil, err
		}
		for _, pkg := range packages {
			if pkg.Name != "main" {
				continue
			}
			for _, dependency := range pkg.Deps {
				record(modules, packages[dependency], path.Base(pkg.ImportPath))
			}
		}
	}
	return slices.SortedFunc(maps.Values(modules), func(a, b *module) int { return strings.Compare(a.path, b.path) }), nil
}

func record(modules map[string]*module, pkg listedPackage, program string) {
	if pkg.Module == nil || pkg.Module.Main {
		return
	}
	m := modules[pkg.Module.Path]
	if m == nil {
		// go list gives no directory for a vendored module, but it does for its packages.
		dir := strings.TrimSuffix(pkg.Dir, strings.TrimPrefix(pkg.ImportPath, pkg.Module.Path))
		m = &module{path: pkg.Module.Path, version: pkg.Module.Version, dir: dir}
		modules[m.path] = m
	}
	if i, found := slices.BinarySearch(m.programs, program); !found {
		m.programs = slices.Insert(m.programs, i, program)
	}
}

func listPackages(root, system string) (map[string]listedPackage, error) {
	cmd := exec.Command("go", "list", "-deps", "-json=ImportPath,Name,Dir,Deps,Module", "./cmd/...")
	cmd.Dir = root
	cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH=amd64")
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("listing packages for %s: %w", system, err)
	}
	packages := map[string]listedPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var pkg listedPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		packages[pkg.ImportPath] = pkg
	}
	return packages, nil
}
