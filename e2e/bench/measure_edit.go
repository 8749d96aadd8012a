package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// differsExitCode is how diff ends when it has found a change.
const differsExitCode = 1

// oneEdit measures what a pull request and its merge cost, with the cache that the merge before left.
func (b *bench) oneEdit(ctx context.Context, f *fleet, kustomize time.Duration) error {
	repository := filepath.Join(b.dir, "branches.git")
	if _, _, err := b.command(ctx, "git", "init", "--bare", repository); err != nil {
		return err
	}
	publish := []string{"publish", "-C", f.dir, "--git", repository}
	for _, args := range [][]string{{"test", "--update", "-C", f.dir}, publish} {
		if _, err := b.warm(ctx, args...); err != nil {
			return err
		}
	}
	before, err := b.branches(ctx, repository)
	if err != nil {
		return err
	}
	if err := f.edit(); err != nil {
		return err
	}
	diff, err := b.diffOfOneEdit(ctx, f.dir)
	if err != nil {
		return err
	}
	printRatio("  diff after one edit", diff.cpu, kustomize, 150, 400)

	published, err := b.warm(ctx, publish...)
	if err != nil {
		return err
	}
	after, err := b.branches(ctx, repository)
	if err != nil {
		return err
	}
	moved := slices.DeleteFunc(slices.Clone(after), func(branch string) bool { return slices.Contains(before, branch) })
	if len(after) != f.size || len(moved) != 1 || !strings.HasSuffix(moved[0], "/"+environmentName(editedEnvironment)) {
		return fmt.Errorf("publish should move one of %d branches, and it moved %d of %d", f.size, len(moved), len(after))
	}
	printRatio("  publish after one edit, a branch each", published.cpu, kustomize, 75, 200)
	printMemory("  peak memory of that", published.peak, 400)
	return nil
}

// branches lists each branch of a repository as COMMIT=NAME.
func (b *bench) branches(ctx context.Context, repository string) ([]string, error) {
	listing, _, err := b.command(ctx, "git", "--git-dir", repository, "for-each-ref", "--format=%(objectname)=%(refname)", "refs/heads/hydrated")
	return strings.Fields(string(listing)), err
}

// diffOfOneEdit measures the first diff after an edit, and fails unless just the edited environment differs.
func (b *bench) diffOfOneEdit(ctx context.Context, dir string) (cost, error) {
	_, took, err := b.commandExiting(ctx, differsExitCode, b.sluice, "diff", "-C", dir)
	if err != nil {
		return cost{}, err
	}
	text, _, err := b.commandExiting(ctx, differsExitCode, b.sluice, "diff", "-C", dir, "-o", "json")
	if err != nil {
		return cost{}, err
	}
	type compared struct{ Name, Status string }
	var report struct{ Compared []compared }
	if err := json.Unmarshal(text, &report); err != nil {
		return cost{}, err
	}
	differing := slices.DeleteFunc(report.Compared, func(env compared) bool { return env.Status == "unchanged" })
	if want := (compared{environmentName(editedEnvironment), "changed"}); !slices.Equal(differing, []compared{want}) {
		return cost{}, fmt.Errorf("diff should find %v alone, and it found %v", want, differing)
	}
	return took, nil
}
