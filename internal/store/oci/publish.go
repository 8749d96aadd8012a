package oci

import (
	"context"
	"errors"
	"fmt"

	"sluice.dev/sluice/internal/store/location"
)

// An Outcome says what a tag holds after a publish, and what was written for that.
type Outcome struct {
	// Digest is the manifest's.
	Digest string
	// ContentTag holds the same tree, and never moves.
	ContentTag string
	// Changed says that the tag moved, and Signed that a signature was added.
	Changed, Signed bool
	// Warning is a sentence for the user, or empty.
	Warning string
}

// Publish writes whichever is missing of the artifact, its signature and its content tag. Only then does it move the tag.
func (p *Pending) Publish(ctx context.Context, from Provenance) (Outcome, error) {
	unlock, err := p.store.lock()
	if err != nil {
		return Outcome{}, untouched(err)
	}
	defer unlock()

	release, err := p.provide(ctx, from)
	if err != nil {
		return Outcome{}, untouched(err)
	}
	outcome := Outcome{ContentTag: contentTag(p.tree)}
	outcome.Signed, err = p.signAndName(ctx, release)
	if err != nil {
		return Outcome{}, untouched(err)
	}
	if !p.moving.current {
		release = p.content
		outcome.Changed = true
		if err := p.move(ctx, release); err != nil {
			return Outcome{}, err
		}
	}
	outcome.Digest = release.manifest.digest()
	if p.options.SignWith != nil && hasBundle(ctx, p.store, outcome.Digest) {
		outcome.Warning = "The artifact also has a sigstore bundle, so cosign and Flux ignore Sluice's signature. " +
			"Delete the bundle, or add one by the same key with `cosign sign`."
	}
	if p.withheld && p.options.SignWith == nil {
		outcome.Warning = "A policy of the registry withholds this unsigned artifact from the agent, and from the next publish. " +
			"Sign it with `cosign sign`, and publish with --key from now on."
	}
	return outcome, nil
}

func untouched(err error) error { return fmt.Errorf("the tag is as it was: %w", err) }

// provide returns an artifact that holds the tree, and uploads one only if the store has none.
func (p *Pending) provide(ctx context.Context, from Provenance) (holding, error) {
	if p.moving.current {
		return p.moving, nil
	}
	if p.content.current {
		return p.content, nil
	}
	if p.candidate.current {
		return p.candidate, nil
	}
	t := p.tree.Load()
	a, err := build(t, from)
	if err != nil {
		return holding{}, err
	}
	if err := p.store.upload(ctx, a); err != nil {
		return holding{}, fmt.Errorf("the upload failed: %w", err)
	}
	p.options.Notes.Learn(a.manifest.digest(), t)
	if !p.moving.exists() && p.to.Kind() == location.KindRegistry {
		err = p.confirmFirst(ctx, a.manifest.digest())
	}
	return holding{manifest: a.manifest, current: true}, err
}

// confirmFirst tells a new repository from one that this login may write but not read, which a registry can answer for alike.
// After an upload the repository exists, so it must now be readable.
func (p *Pending) confirmFirst(ctx context.Context, uploaded string) error {
	// A token from before the repository existed may grant nothing.
	fresh, err := storeAt(p.to, p.options)
	if err != nil {
		return err
	}
	p.store = fresh
	_, err = p.store.manifest(ctx, uploaded)
	// A registry applies its policies only after it has accepted the login.
	p.withheld = isWithheld(err)
	if err != nil && !p.withheld {
		return fmt.Errorf("the upload cannot be read back, and Sluice replaces only what it can check, so the login needs to pull as well as push: %w", err)
	}
	if !p.hidden {
		return nil
	}
	if err := p.readMoving(ctx); err != nil {
		return err
	}
	if p.moving.exists() {
		return errors.New("the registry first denied access and now shows a tree, which the change was not checked against: publish again")
	}
	return nil
}

// signAndName leaves both the release and whatever has the content tag signed. They differ only after a race.
func (p *Pending) signAndName(ctx context.Context, release holding) (signed bool, err error) {
	signed, err = p.sign(ctx, release)
	if err != nil {
		return false, err
	}
	if err := p.name(ctx, release); err != nil {
		return false, fmt.Errorf("cannot write the tag %s: %w", contentTag(p.tree), err)
	}
	if p.content.manifest.digest() == release.manifest.digest() {
		return signed, nil
	}
	also, err := p.sign(ctx, p.content)
	return signed || also, err
}

func (p *Pending) sign(ctx context.Context, h holding) (added bool, err error) {
	if p.options.SignWith == nil || p.isSigned {
		return false, nil
	}
	// A layout's address is a path on this machine, which does not belong in an artifact.
	repository := p.tree.Environment
	if p.to.Kind() == location.KindRegistry {
		repository = p.to.Address()
	}
	added, err = sign(ctx, p.store, repository, h.manifest.digest(), p.options.SignWith)
	if err != nil {
		return false, fmt.Errorf("signing failed: %w", err)
	}
	return added, nil
}

// name writes the content tag, unless a rival has done so meanwhile.
func (p *Pending) name(ctx context.Context, release holding) error {
	if p.content.exists() {
		return nil
	}
	if err := p.readContent(ctx); err != nil || p.content.exists() {
		return err
	}
	err := p.store.tag(ctx, contentTag(p.tree), release.manifest)
	if err == nil {
		p.content = release
	} else if p.readContent(ctx) == nil && p.content.exists() {
		return nil // A registry with immutable tags turns the slower of two rivals away.
	}
	return err
}

// move cannot compare and swap, which the distribution API lacks: of two racing publishers the later one wins, whole.
func (p *Pending) move(ctx context.Context, release holding) error {
	checked := p.moving.manifest.digest()
	err := p.readMoving(ctx)
	if err == nil && p.Admit != nil && p.moving.manifest.digest() != checked {
		err = p.Admit(p.Files())
	}
	if err != nil {
		return untouched(err)
	}
	err = p.store.tag(ctx, p.to.Tag(), release.manifest)
	switch {
	case err == nil:
		return nil
	case p.readMoving(ctx) != nil:
		return fmt.Errorf("the tag holds the whole old tree or the whole new one, and reading which failed too: %w", err)
	case p.moving.manifest.digest() == release.manifest.digest():
		return nil // Only the reply was lost.
	}
	return untouched(fmt.Errorf("moving it failed: %w", err))
}
