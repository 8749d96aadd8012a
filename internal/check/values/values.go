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
	{Kind: "Pod"}:                        {check: (*validator).barePod},
	{Kind: "PodTemplate"}:                {check: (*validator).podTemplateObject},
	{Kind: "ReplicationController"}:      {check: (*validator).replicationController},
	{Group: "apps", Kind: "DaemonSet"}:   {check: (*validator).daemonSet},
	{Group: "apps", Kind: "Deployment"}:  {check: (*validator).deployment},
	{Group: "apps", Kind: "ReplicaSet"}:  {check: (*validator).replicaSet},
	{Group: "apps", Kind: "StatefulSet"}: {name: statefulSetName, check: (*validator).statefulSet},
	{Group: "batch", Kind: "CronJob"}:    {name: cronJobName, check: (*validator).cronJob},
	{Group: "batch", Kind: "Job"}:        {check: (*validator).job},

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
	v.size()
	return v.found
}
