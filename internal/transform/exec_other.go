//go:build !unix

package transform

import "os/exec"

// killAsGroup leaves cmd as it is: without process groups, cancelling kills only the program itself.
func killAsGroup(*exec.Cmd) {}
