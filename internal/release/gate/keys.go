package gate

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
	"sluice.dev/sluice/internal/tree"
)

// checkSigningKey refuses a signature that Flux would turn down. While a release changes `sync.publicKey`,
// the cluster still verifies with the key in the target's tree, so that one is right too.
func (g *Gate) checkSigningKey(run Run, held publish.Held) findings.List {
	flag := run.Options.SigningFlag(held.Target)
	if flag == "" || !held.Target.Same(run.AgentReads) {
		return nil
	}
	current := publicKeys(held.Tree)
	next := publicKeys(g.next.Load())
	verifies := func(key string) bool { return run.Options.SignsFor(held.Target, key) }
	switch {
	case slices.ContainsFunc(current, verifies):
		if sameKeys(current, next) || len(next) == 0 {
			return nil
		}
		return findings.List{findings.Configf(g.pos, "This release changes `sync.publicKey`. Once Flux has applied it, it accepts only the new key's signature.").
			WithFixf("then publish again with the new key as %s", flag).AsWarning()}
	case len(next) > 0 && !slices.ContainsFunc(next, verifies):
		return findings.List{findings.Configf(g.pos, "`sync.publicKey` does not verify the key in %s, so Flux would apply nothing from %s.", flag, held.Target).
			WithFix("sign with the private key of `sync.publicKey`")}
	case len(current) > 0:
		// The old key may be lost, so this must not be refused.
		return findings.List{findings.Configf(g.pos, "Flux still verifies with the key of the last release, which is not the one in %s, so it would not apply this release.", flag).
			WithFix("sign this release with the old key too; if that is lost, apply the new tree's _sync/ to the cluster by hand").AsWarning()}
	}
	return nil
}

// ReadsKeys reports whether vetting a target that holds the new tree already takes the keys from that tree's files.
// It does not if they can only be `sync.publicKey`, and that verifies what the run signs.
func ReadsKeys(delivery project.Delivery, options publish.Options, agentReads publish.Location) bool {
	sync := delivery.Sync
	if sync == nil || options.SigningFlag(agentReads) == "" {
		return false
	}
	return len(sync.Patches) > 0 || sync.PublicKey != "" && !options.SignsFor(agentReads, sync.PublicKey)
}

// checkRestoredKey refuses an earlier tree that would change whom the cluster trusts, unless that is asked for.
func (g *Gate) checkRestoredKey(run Run, held publish.Held) findings.List {
	if !run.Restore || run.RestoreKey {
		return nil
	}
	var stated []string
	if sync := g.delivery.Sync; sync != nil && sync.PublicKey != "" {
		stated = []string{sync.PublicKey}
	}
	current := publicKeys(held.Tree)
	if held.Tree == nil {
		current = stated
	}
	restored := publicKeys(g.next.Load())
	if sameKeys(restored, current) || len(stated) > 0 && sameKeys(restored, stated) || len(stated) == 0 && held.Tree == nil {
		return nil
	}
	change := "bring back an earlier `sync.publicKey`, and Flux would trust that key again"
	if len(restored) == 0 {
		change = "remove `sync.publicKey`, and Flux would apply whatever anybody publishes"
	}
	return findings.List{findings.Configf(g.pos, "Restoring this tree would %s.", change).
		WithFix("revert the change in the project and publish that, which keeps today's key; or pass --restore-key")}
}

// publicKeys returns the keys that a tree's sync objects verify its source with. A nil tree has none.
func publicKeys(t *tree.Tree) []string {
	if t == nil {
		return nil
	}
	var keys []string
	sync := t.SyncObjects()
	for _, source := range sync {
		name := source.Get("spec", "verify", "secretRef", "name").Str()
		for _, secret := range sync {
			if !secret.Is("", "Secret") || secret.Name() != name {
				continue
			}
			for _, field := range secret.Get("stringData").Fields() {
				keys = append(keys, field.Value.Str())
			}
		}
	}
	return keys
}

// sameKeys ignores how the text of a key is wrapped.
func sameKeys(a, b []string) bool {
	return slices.EqualFunc(a, b, func(a, b string) bool {
		return strings.Join(strings.Fields(a), "") == strings.Join(strings.Fields(b), "")
	})
}
