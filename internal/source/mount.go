package source

import (
	"errors"
	"path"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// mountPoint is where kustomize believes the project to be, so that nothing depends on where it really is.
const mountPoint = "/sluice-project"

func mounted(name string) string { return filepath.FromSlash(path.Join(mountPoint, name)) }

func unmounted(full string) (string, error) {
	rest, inside := strings.CutPrefix(path.Clean(filepath.ToSlash(full))+"/", mountPoint+"/")
	if !inside {
		return "", errOutside
	}
	return path.Clean(rest), nil
}

// A mount shows a build's files to kustomize, for reading only.
type mount struct{ build *build }

func (m mount) find(full string) (entry, error) {
	name, err := unmounted(full)
	if err != nil {
		return entry{}, err
	}
	return m.build.files.find(name)
}

func (m mount) ReadFile(full string) ([]byte, error) {
	name, err := unmounted(full)
	if err != nil {
		return nil, err
	}
	return m.build.serve(name)
}

func (m mount) CleanedAbs(full string) (filesys.ConfirmedDir, string, error) {
	switch found, err := m.find(full); {
	case err != nil:
		return "", "", err
	case found.mode.IsDir():
		return filesys.ConfirmedDir(mounted(found.name)), "", nil
	default:
		return filesys.ConfirmedDir(mounted(path.Dir(found.name))), path.Base(found.name), nil
	}
}

func (m mount) Exists(full string) bool {
	_, err := m.find(full)
	return err == nil
}

func (m mount) IsDir(full string) bool {
	found, err := m.find(full)
	return err == nil && found.mode.IsDir()
}

// A build needs none of the rest.

func (mount) Create(string) (filesys.File, error)  { return nil, errors.ErrUnsupported }
func (mount) Open(string) (filesys.File, error)    { return nil, errors.ErrUnsupported }
func (mount) Mkdir(string) error                   { return errors.ErrUnsupported }
func (mount) MkdirAll(string) error                { return errors.ErrUnsupported }
func (mount) RemoveAll(string) error               { return errors.ErrUnsupported }
func (mount) ReadDir(string) ([]string, error)     { return nil, errors.ErrUnsupported }
func (mount) Glob(string) ([]string, error)        { return nil, errors.ErrUnsupported }
func (mount) WriteFile(string, []byte) error       { return errors.ErrUnsupported }
func (mount) Walk(string, filepath.WalkFunc) error { return errors.ErrUnsupported }
