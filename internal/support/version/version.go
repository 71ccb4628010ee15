// Package version names the build.
package version

import "runtime/debug"

// Release is set by the linker for the archives of make dist.
var Release string

// String returns the release, or else what the Go tool recorded of the module.
func String() string {
	if Release != "" {
		return Release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
