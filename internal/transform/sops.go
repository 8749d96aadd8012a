package transform

import (
	"slices"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/objects"
)

// hideEncrypted takes the objects that SOPS encrypted out of the set, as any change would break their MAC.
func (s *Set) hideEncrypted() (restore func()) {
	if !slices.ContainsFunc(s.Objects, (*objects.Object).IsEncrypted) {
		return func() {}
	}
	s.encrypted = slices.DeleteFunc(slices.Clone(s.Objects), func(o *objects.Object) bool { return !o.IsEncrypted() })
	s.drop((*objects.Object).IsEncrypted)
	return func() { s.Objects, s.encrypted = slices.Concat(s.Objects, s.encrypted), nil }
}

// onlyEncrypted refuses a patch whose target matches nothing that it could change.
func (p *patch) onlyEncrypted(set *Set) error {
	i := slices.IndexFunc(set.encrypted, p.target.selector.matches)
	if i < 0 || slices.ContainsFunc(set.Objects, p.target.selector.matches) {
		return nil
	}
	return findings.Configf(p.Target.Pos(), "%s is encrypted with SOPS, so no function can change it.", set.encrypted[i].Blame()).
		WithFix("make the change with `sops edit`, and remove this Patch")
}

// strandsEncrypted blames the encrypted objects that a move out of from would leave there.
func (n *namespaceMove) strandsEncrypted(set *Set, from string) error {
	var found findings.List
	for _, o := range set.encrypted {
		if from != "" && from != n.To && o.Namespace() == from {
			found = append(found, o.Errorf(findings.Config, o.Get("metadata", "namespace"),
				"This %s is encrypted with SOPS, so the Namespace function cannot move it to %s with the rest.", o.Kind(), n.To).
				WithFixf("set metadata.namespace to %s with `sops edit`", n.To))
		}
	}
	return found.Err()
}
