// Package targets decides where each environment is published.
package targets

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/store/forge"
	"sluice.dev/sluice/internal/store/location"
)

// An Override replaces the targets that environments state. The zero Override replaces none.
type Override struct {
	// Git is a repository that gets a branch per environment.
	Git string
	// OCI is oci://HOST/PREFIX, which gets a repository per environment.
	OCI string
	// Local chooses the project's own dist/ folder.
	Local bool
}

// Of returns where env goes, and whether that is the project's dist/ folder.
func Of(root string, env *project.Environment, override Override) (targets []publish.Location, local bool, err error) {
	if override.IsRemote() {
		targets, err = override.targets(env.Name)
		return targets, false, err
	}
	if !override.Local {
		if targets, err := Stated(root, env); err != nil || len(targets) > 0 {
			return targets, false, err
		}
	}
	targets, err = publish.LocalTargets(root, env.Name)
	return targets, true, err
}

// IsRemote reports whether o names a git repository or a registry, and so needs no project.
func (o Override) IsRemote() bool { return o.Git != "" || o.OCI != "" }

// Validate reports a malformed override before any work is done.
func (o Override) Validate() error {
	_, err := o.targets("environment")
	return err
}

func (o Override) targets(environment string) ([]publish.Location, error) {
	var targets []publish.Location
	if o.Git != "" {
		target, err := publish.GitLocation(o.Git, publish.DefaultBranch(environment), "")
		if err != nil {
			return nil, fmt.Errorf("--git: %w", err)
		}
		workingDir, err := filepath.Abs(".")
		if err != nil {
			return nil, err
		}
		targets = append(targets, target.Under(workingDir))
	}
	if o.OCI != "" {
		target, err := publish.RegistryLocation(strings.TrimSuffix(o.OCI, "/")+"/"+environment, "")
		if err != nil {
			return nil, fmt.Errorf("--oci takes oci://HOST/PREFIX, with no tag: %w", err)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// Stated returns the targets in env's delivery. A local path is relative to the project's root.
func Stated(root string, env *project.Environment) ([]publish.Location, error) {
	var targets []publish.Location
	if git := env.Delivery.Git; git != nil {
		target, err := publish.GitLocation(git.URL, git.Branch, git.Path)
		if err != nil {
			return nil, badTarget(env, git.Pos, "delivery.git", err)
		}
		targets = append(targets, target.Under(root))
	}
	if oci := env.Delivery.OCI; oci != nil {
		target, err := publish.RegistryLocation(oci.Repository, oci.Tag)
		if err != nil {
			return nil, badTarget(env, oci.Pos, "delivery.oci", err)
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// Proposal returns the target that env's trees are proposed for, and the branch that they go to. Both are zero if there is none.
func Proposal(root string, env *project.Environment) (live publish.Location, branch string) {
	stated, err := Stated(root, env)
	if git := env.Delivery.Git; err == nil && git != nil && git.Propose != nil {
		return stated[0], git.Propose.Branch
	}
	return publish.Location{}, ""
}

// Forge returns what env states about the host of its pull requests.
func Forge(env *project.Environment) forge.Settings {
	if git := env.Delivery.Git; git != nil && git.Propose != nil {
		return forge.Settings{Kind: forge.Kind(git.Propose.Forge), Server: git.Propose.Server}
	}
	return forge.Settings{}
}

// proposalBranch returns the branch that env proposes its trees in, if any. It claims the whole branch, which each proposal replaces.
func proposalBranch(root string, env *project.Environment) ([]publish.Location, error) {
	git := env.Delivery.Git
	if git == nil || git.Propose == nil {
		return nil, nil
	}
	branch, err := publish.GitLocation(git.URL, git.Propose.Branch, "")
	if git.Propose.Branch == git.Branch {
		err = errors.New("it is the live branch itself")
	}
	if err != nil {
		return nil, badTarget(env, git.Propose.Pos, "delivery.git.propose", err)
	}
	return []publish.Location{branch.Under(root)}, nil
}

func badTarget(env *project.Environment, pos doc.Pos, field string, cause error) findings.Finding {
	finding := findings.Configf(pos, "%s is not a place to publish to: %v.", field, cause).WithFix("correct " + field)
	finding.Environment = env.Name
	finding.Field = field
	finding.Sensitive = true // A URL may hold a token.
	return finding
}

// Check finds the targets that are malformed, and two that are equal or nested.
// It looks at the whole project, since publishing one environment must not harm another.
// Only mistakes that involve one of the selected environments are reported.
func Check(p *project.Project, selected []string) findings.List {
	isSelected := make(map[string]bool, len(selected))
	for _, name := range selected {
		isSelected[name] = true
	}
	found := p.CheckPromotion(selected)
	var all, others []publish.Target
	positions := map[string]doc.Pos{}
	names := p.Names()
	for _, name := range names {
		env, err := p.Environment(name)
		if err != nil {
			continue // Its render says what is wrong.
		}
		targets, err := Stated(p.Root, env)
		if mistakes, _ := findings.From(err); isSelected[name] {
			found = append(found, mistakes...)
		}
		former := env.Delivery.RenamedFrom
		if _, remains := slices.BinarySearch(names, former); remains && isSelected[name] {
			found = append(found, findings.List{findings.Configf(env.Delivery.Pos, "`delivery.renamedFrom` names %s, which the project still has.", former).
				WithFix("remove that environment, or this field")}.In(name, "")...)
		}
		positions[name] = env.Delivery.Pos
		if proposal, err := proposalBranch(p.Root, env); err == nil {
			targets = append(targets, proposal...)
		} else if isSelected[name] && len(targets) > 0 {
			found = append(found, findings.Of(err)...)
		}
		for _, target := range targets {
			if claim := (publish.Target{Environment: name, Location: target}); isSelected[name] {
				all = append(all, claim)
			} else {
				others = append(others, claim)
			}
		}
	}
	// The selected go first, so that a target which overlaps several is paired with one of them.
	all = append(all, others...)
	locations := make([]publish.Location, len(all))
	for i, target := range all {
		locations[i] = target.Location
	}
	for i, j := range location.Overlapping(locations) {
		first, second := all[i], all[j]
		if !isSelected[first.Environment] {
			continue
		}
		if !isSelected[second.Environment] {
			first, second = second, first
		}
		finding := findings.Configf(positions[second.Environment], "The target %s overlaps %s of the environment %s, so each would overwrite the other.",
			second.Location, first.Location, first.Environment).WithFix("give each environment its own branch, path, repository or tag")
		finding.Environment = second.Environment
		finding.Sensitive = true
		return append(found, finding) // One template usually causes them all.
	}
	return found
}
