package publish

import (
	"fmt"
	"path/filepath"

	"sluice.dev/sluice/internal/store/location"
)

// A Location is where one tree is. It never prints credentials.
type Location = location.Location

// ParseLocation reads git+URL#BRANCH[:PATH], oci://HOST/REPO[:TAG|@DIGEST] or oci-layout://DIR:TAG.
func ParseLocation(text string) (Location, error) { return location.Parse(text) }

// GitLocation names a folder of a branch. The URL may be a local path, and an empty path is the branch's root.
func GitLocation(url, branch, path string) (Location, error) { return location.Git(url, branch, path) }

// RegistryLocation names a tag of HOST/REPO, which may start with oci://. An empty tag is "latest".
func RegistryLocation(repository, tag string) (Location, error) {
	return location.Registry(repository, tag)
}

// DefaultBranch is the branch of an environment that names none.
func DefaultBranch(environment string) string { return "hydrated/" + environment }

// LocalFolders returns a project's bare repository dist/hydrated.git and its OCI layout dist/oci. [Run] creates them.
func LocalFolders(projectDir string) (repository, layout string) {
	return filepath.Join(projectDir, "dist", "hydrated.git"), filepath.Join(projectDir, "dist", "oci")
}

// LocalTargets are an environment's places in the [LocalFolders].
func LocalTargets(projectDir, environment string) ([]Location, error) {
	repositoryDir, layoutDir := LocalFolders(projectDir)
	branch, err := location.OwnGit(repositoryDir, DefaultBranch(environment))
	if err != nil {
		return nil, err
	}
	layout, err := location.Layout(layoutDir, environment)
	if err != nil {
		return nil, err
	}
	return []Location{branch, layout}, nil
}

// A Target is a location that an environment publishes to.
type Target struct {
	Environment string
	Location    Location
}

// An OverlapError says that two targets are equal or nested.
type OverlapError struct{ First, Second Target }

func (e *OverlapError) Error() string {
	if e.First.Location.Same(e.Second.Location) {
		return fmt.Sprintf("%q and %q both publish to %s, so one would replace the other",
			e.First.Environment, e.Second.Environment, e.First.Location)
	}
	return fmt.Sprintf("%q publishes to %s and %q to %s, and one of these is inside the other",
		e.First.Environment, e.First.Location, e.Second.Environment, e.Second.Location)
}

// CheckTargets returns an [OverlapError] for the first two targets that are equal or nested. It contacts no server.
func CheckTargets(targets []Target) error {
	locations := make([]Location, len(targets))
	for i, target := range targets {
		locations[i] = target.Location
	}
	for first, second := range location.Overlapping(locations) {
		return &OverlapError{targets[first], targets[second]}
	}
	return nil
}
