package location

import (
	"errors"
	"regexp"
	"strings"
)

const commitLength = 40

var commitPrefix = regexp.MustCompile(`^[0-9a-f]{7,40}$`)

// IsCommit reports whether text is the whole id of a commit.
func IsCommit(text string) bool { return len(text) == commitLength && commitPrefix.MatchString(text) }

// gitRevision is [Git] for BRANCH or BRANCH@COMMIT.
func gitRevision(repository, revision, path string) (Location, error) {
	branch, commit, pinned := strings.Cut(revision, "@")
	// This comes first and quotes nothing, since what looks like a branch may be the end of a password that holds a #.
	if pinned && !commitPrefix.MatchString(commit) {
		return Location{}, errors.New("the branch name is followed by an @ and what is not a commit: write 7 to 40 lower-case digits of its id, as in hydrated/prod@1a2b3c4")
	}
	l, err := Git(repository, branch, path)
	if err == nil {
		l.commit = commit
	}
	return l, err
}

// Commit is the id of a commit of the branch, or its start. It is empty if the location names the branch's head.
func (l Location) Commit() string { return l.commit }

// Pinned reports whether the location names its content in full, so that no writer can change what it holds.
func (l Location) Pinned() bool { return l.digest != "" || len(l.commit) == commitLength }

func (l Location) revision() string {
	if l.commit == "" {
		return l.branch
	}
	return l.branch + "@" + l.commit
}

// At returns the location at a commit of its branch.
func (l Location) At(commit string) Location {
	l.commit = commit
	return l
}
