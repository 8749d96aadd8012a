// Sluice compiles CUE environments into Kubernetes manifests, and publishes them to git and OCI.
package main

import (
	"os"

	"sluice.dev/sluice/internal/cli"
)

// version is set by the release build.
var version string

func main() {
	os.Exit(cli.Main(version, os.Args[1:]))
}
