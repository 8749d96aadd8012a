package check

import (
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// standIns hold, for each field of a Secret's values, one that every type of Secret accepts.
var standIns = map[string]string{"data": "e30=", "stringData": "{}"}

// asDecrypted returns the objects as near as can be to what the API server will get: without SOPS's own field,
// and with stand-ins for a Secret's encrypted values. It adds each object that it replaces to originals.
func asDecrypted(all []*objects.Object, originals map[objects.ID]*objects.Object) []*objects.Object {
	if !slices.ContainsFunc(all, (*objects.Object).IsEncrypted) {
		return all
	}
	all = slices.Clone(all)
	for i, o := range all {
		if !o.IsEncrypted() {
			continue
		}
		originals[o.ID()] = o
		all[i] = o.Clone()
		all[i].Root = o.Root.Without("sops")
		if !o.Is("", "Secret") {
			continue
		}
		for field, standIn := range standIns {
			all[i].Root = all[i].Root.Update(func(value *doc.Node) *doc.Node {
				if objects.IsCiphertext(value) {
					return doc.String(standIn).At(value.Pos())
				}
				return value
			}, field, doc.Each)
		}
	}
	return all
}

// blamesCiphertext reports whether a finding is about a value that Sluice cannot read.
// One about its key, which is not encrypted, still holds.
func (x *index) blamesCiphertext(finding findings.Finding) bool {
	o := x.encrypted[objects.Blamed(finding)]
	if o == nil {
		return false
	}
	path, _ := doc.ParsePath(finding.Field) // A finding with no field blames no value.
	if len(path) > 0 && o.Is("", "Secret") && standIns[path[0].Key] != "" {
		return false
	}
	value, _ := o.Root.Lookup(path)
	return objects.IsCiphertext(value)
}

// isStandIn reports whether a value of a Secret takes the place of an encrypted one.
func (x *index) isStandIn(secret *objects.Object, field, key string) bool {
	original := x.encrypted[secret.ID()]
	return original != nil && objects.IsCiphertext(original.Get(field, key)) && secret.Get(field, key).Str() == standIns[field]
}
