// Package sluice carries the CUE schemas and the bundle catalog into the binary.
//
// It sits at the module's root because go:embed cannot reach a parent folder.
// It is not a public API: that is [sluice.dev/sluice/functions].
package sluice

import (
	"embed"
	"io/fs"
)

//go:embed cue.mod/module.cue cue bundles
var builtin embed.FS

// Builtin returns the embedded CUE module: cue.mod/module.cue, cue/ and bundles/.
func Builtin() fs.FS { return builtin }
