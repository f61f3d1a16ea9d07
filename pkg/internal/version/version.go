// Package version tells which build of Lintel is running.
package version

import "runtime/debug"

// stamp is set at link time, by hack/release.sh and .ko.yaml.
var stamp string

// String returns the release's version. A build that was not stamped reports
// the module version that the Go toolchain recorded, or else "devel".
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
