package source

import "io/fs"

// chartStore is files as a [helm.Store].
type chartStore struct{ files *files }

func (s chartStore) Join(dir, written string) (string, error) {
	name, err := join(dir, written)
	return name, asPathFinding(written, err)
}

func (s chartStore) Resolve(name string) (string, fs.FileInfo, error) {
	found, err := s.files.find(name)
	if err != nil {
		return "", nil, pathFinding(name, err)
	}
	if found.info != nil {
		return found.name, found.info, nil
	}
	info, err := fs.Lstat(s.files.fsys, found.name)
	return found.name, info, asPathFinding(name, err)
}

func (s chartStore) ReadDir(name string) ([]fs.DirEntry, error) {
	found, err := s.files.find(name)
	if err != nil {
		return nil, pathFinding(name, err)
	}
	entries, err := fs.ReadDir(s.files.fsys, found.name)
	return entries, asPathFinding(name, err)
}

func (s chartStore) ReadFile(name string) ([]byte, error) {
	data, err := s.files.read(name)
	return data, asPathFinding(name, err)
}

func (s chartStore) Shown(name string) string { return s.files.shown(name) }

func (s chartStore) Fetch(repo, name, version string) ([]byte, error) {
	if s.files.remote == nil {
		return nil, nil
	}
	return s.files.remote.Chart(repo, name, version)
}
