package project

import (
	"errors"
	"io/fs"
)

// A Remote supplies content from outside the project, exactly as sluice.lock pins it.
// It is safe for concurrent use. Its errors are findings, which have no place unless the lock is at fault.
type Remote interface {
	// Tree returns the files at git+URL#REF[:PATH] or oci://HOST/REPO[:TAG|@DIGEST][#PATH].
	Tree(location string) (Tree, error)
	// File returns the content of an HTTP URL. What accept refuses is not pinned.
	File(url string, accept func([]byte) error) ([]byte, error)
	// Chart returns a chart's archive. Without a repo, name is an oci:// reference or the archive's URL.
	Chart(repo, name, version string) ([]byte, error)
	// PinsImages reports whether images are pinned, and ImageDigest returns the pin of one.
	PinsImages() (bool, error)
	ImageDigest(image string) (string, error)
	// ReadFile returns a file of a tree that was asked for, as a position names it.
	ReadFile(name string) ([]byte, error)
}

// ErrUnpinned is in a [Remote]'s error if the lock does not have what was asked for.
var ErrUnpinned = errors.New("not pinned")

// A Tree is a repository at one commit, or an artifact.
type Tree struct {
	FS fs.FS
	// Dir is the folder, in FS, that the location names.
	Dir string
	// Prefix goes before the names of FS's files in positions.
	Prefix string
	// Remote supplies what the tree's own files name.
	Remote Remote
}

// UseRemote gives the project its remote content. Call it before asking for an environment.
func (p *Project) UseRemote(remote Remote) { p.module.remote, p.catalog.remote = remote, remote }

// Remote returns what [Project.UseRemote] was given, or nil.
func (p *Project) Remote() Remote { return p.module.remote }
