package targets

import (
	"fmt"

	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/publish"
)

// Unsigned returns a warning if env's agent verifies a target that this run does not sign, and otherwise "".
// It is no error, since the signature may be added afterwards, by a key that Sluice cannot use.
func Unsigned(env *project.Environment, override Override, options publish.Options) string {
	sync := env.Delivery.Sync
	if sync == nil || sync.PublicKey == "" || override != (Override{}) {
		return ""
	}
	flag, signed := "--git-signing-key", options.Git.Signer != nil
	if sync.From == "oci" {
		flag = "--key"
		signed = options.OCI.SignWith != nil
	}
	if signed {
		return ""
	}
	return fmt.Sprintf("Flux applies only what `sync.publicKey` verifies, and without %s this run signs nothing, so a new tree would not reach the cluster.", flag)
}

// ReadByAgent returns the target that env's agent follows. It is zero if there is no agent, or the target is malformed.
func ReadByAgent(root string, env *project.Environment) publish.Location {
	stated, _ := Stated(root, env) // Check reports a malformed one.
	for _, target := range stated {
		if sync := env.Delivery.Sync; sync != nil && sync.From == string(target.Kind()) {
			return target
		}
	}
	return publish.Location{}
}
