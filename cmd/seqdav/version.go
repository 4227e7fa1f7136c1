package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
)

// release is set by the script that builds the archives.
var release string

func version() string {
	build, _ := debug.ReadBuildInfo()
	build = cmp.Or(build, new(debug.BuildInfo))
	engine := "without DuckDB"
	if slices.Contains(build.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "1"}) {
		engine = "with DuckDB"
	}
	return fmt.Sprintf("%s (%s, %s/%s, %s)", cmp.Or(release, build.Main.Version), runtime.Version(), runtime.GOOS, runtime.GOARCH, engine)
}
