// Package version knows which build of poolkeeper is running.
package version

import "runtime/debug"

// stamped is set by the linker: see the Makefile.
var stamped string

// String returns the version that make stamped, else the one that the go command recorded.
func String() string {
	if stamped != "" {
		return stamped
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
