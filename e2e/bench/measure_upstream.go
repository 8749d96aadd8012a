package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
)

// upstream copies the tree into a project, as a source may read nothing outside of one.
func (b *bench) upstream(ctx context.Context) error {
	if b.kustomization == "" {
		return nil
	}
	target, err := filepath.Abs(b.kustomization)
	if err != nil {
		return err
	}
	root, err := filepath.Abs(cmp.Or(b.root, filepath.Dir(target)))
	if err != nil {
		return err
	}
	inside, err := filepath.Rel(root, target)
	if err != nil || !filepath.IsLocal(inside) {
		return fmt.Errorf("%s is not inside %s", target, root)
	}
	if _, err := os.Stat(target); err != nil {
		return err
	}
	if toScratch, err := filepath.Rel(root, b.dir); err == nil && filepath.IsLocal(toScratch) {
		return fmt.Errorf("%s would be copied into itself: name a smaller root", root)
	}
	dir := filepath.Join(b.dir, "project")
	if err := os.CopyFS(filepath.Join(dir, "upstream"), os.DirFS(root)); err != nil {
		return err
	}
	if err := writeUpstreamProject(dir, filepath.ToSlash(inside)); err != nil {
		return err
	}
	_, kustomize, err := b.command(ctx, "kustomize", "build", filepath.Join(dir, "upstream", inside))
	if err != nil {
		return fmt.Errorf("%w\nOnly %s was copied: if the kustomization reads more, name a larger root", err, root)
	}
	cold, err := b.cold(ctx, "render", "-C", dir)
	if err != nil {
		return err
	}
	printRatio("The upstream tree, empty cache", cold.cpu, kustomize.cpu, 3, 10)
	unchanged, err := median(func() (cost, error) { return b.warm(ctx, "render", "-C", dir) })
	if err == nil {
		printRatio("  nothing changed", unchanged.cpu, kustomize.cpu, 50, 100)
	}
	return err
}
