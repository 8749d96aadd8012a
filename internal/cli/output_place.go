package cli

import (
	"cmp"
	"os"
	"path/filepath"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/report"
)

// A placer finds where in the repository to show a finding.
type placer struct {
	// root is the project's folder. Without one, findings name files from the current folder.
	root string
	// project is nil unless it is safe to ask.
	project *project.Project
}

func (p placer) place(finding report.Shared) (pos doc.Pos, moved bool) {
	for i, candidate := range p.candidates(finding) {
		file := filepath.FromSlash(candidate.File)
		if !filepath.IsAbs(file) {
			file = filepath.Join(p.root, file)
		}
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			return doc.Pos{File: p.fromRepository(file), Line: candidate.Line}, i > 0
		}
	}
	return finding.Pos(), false
}

// candidates lists the finding's own place, then the user's lines that brought it in, nearest first.
func (p placer) candidates(finding report.Shared) []doc.Pos {
	all := []doc.Pos{finding.Pos()}
	if p.project != nil && len(finding.Environments) > 0 && p.project.Load() == nil {
		if env, err := p.project.Environment(finding.Environments[0]); err == nil {
			for _, instance := range env.Instances {
				if instance.Name == finding.Bundle {
					all = append(all, instance.Pos)
				}
			}
			all = append(all, env.Pos)
		}
	}
	if p.root != "" {
		all = append(all, doc.Pos{File: "cue.mod/module.cue", Line: 1})
	}
	return all
}

// fromRepository names a file from the root of the git checkout, or else from the project or the current folder.
// One that is outside keeps its absolute path.
func (p placer) fromRepository(file string) string {
	start, startErr := filepath.Abs(p.root)
	absolute, err := filepath.Abs(file)
	if cmp.Or(startErr, err) != nil {
		return filepath.ToSlash(file)
	}
	for _, top := range []string{checkoutOf(start), checkoutOf(filepath.Dir(absolute)), start} {
		if relative, err := filepath.Rel(top, absolute); err == nil && filepath.IsLocal(relative) {
			return filepath.ToSlash(relative)
		}
	}
	return filepath.ToSlash(absolute)
}

// checkoutOf returns the nearest folder from dir upward that has a .git, or "".
func checkoutOf(dir string) string {
	for ; ; dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// shown shortens a path below the current folder.
func shown(path string) string {
	dir, err := os.Getwd()
	if err != nil {
		return path
	}
	return shownFrom(dir, path)
}

func shownFrom(dir, path string) string {
	if relative, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// shortenFiles has findings name their files as [shown] does.
func shortenFiles(found findings.List) {
	for i, finding := range found {
		found[i].File = shown(finding.File)
	}
}
