// Package values finds the values that the API server refuses although they fit the schema,
// and those that it accepts but that are sure to fail later.
//
// It reads documents as they were written, so each check allows for the server's defaults.
// A value of the wrong type is passed over: that is the schema's to report.
package values

import (
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/objects"
)

// A kind holds what is particular to one of Kubernetes' own kinds.
type kind struct {
	// name is the format of metadata.name. Nil means a DNS subdomain.
	name *format
	// check is given the whole object, and may be nil.
	check func(v *validator, root *doc.Node)
}

var kinds = map[objects.GroupKind]kind{
	{Kind: "Namespace"}: {name: dnsLabel},
}

// Check returns what is wrong with o's values on Kubernetes 1.minor.
func Check(o *objects.Object, minor int) findings.List {
	v := &validator{object: o, minor: minor}
	k := kinds[o.GroupKind()]
	v.metadata(k.name)
	if k.check != nil {
		k.check(v, o.Root)
	}
	return v.found
}
