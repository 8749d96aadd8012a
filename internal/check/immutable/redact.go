package immutable

import (
	"regexp"
	"slices"

	"sluice.dev/sluice/internal/doc"
)

var (
	// credentialKey matches the fields in which people write credentials.
	credentialKey = regexp.MustCompile(`(?i)^(data|binaryData|stringData|env|args|command|httpHeaders)$|passw|credential|(token|secret|(api|access|user|private)_?key)$`)
	// publicKeys hold nothing secret, whatever the keys below them are.
	publicKeys = []string{"labels", "matchLabels", "nodeSelector", "selector", "volumes", "automountServiceAccountToken"}
)

// redacted returns c without its values if they may be secret.
func (c Change) redacted() Change {
	c.Sensitive = holdsCredentials(c.Old) || holdsCredentials(c.New)
	for _, step := range c.Path {
		if public := slices.Contains(publicKeys, step.Key); public || credentialKey.MatchString(step.Key) {
			c.Sensitive = !public
			break
		}
	}
	if c.Sensitive {
		c.Old, c.New = nil, nil
	}
	return c
}

func holdsCredentials(n *doc.Node) bool {
	return slices.ContainsFunc(n.Items(), holdsCredentials) || slices.ContainsFunc(n.Fields(), func(f doc.Field) bool {
		return !slices.Contains(publicKeys, f.Key) && (credentialKey.MatchString(f.Key) || holdsCredentials(f.Value))
	})
}
