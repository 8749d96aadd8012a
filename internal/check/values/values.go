// Package values finds the values that the API server refuses although they fit the schema,
// and those that it accepts but that are sure to fail later.
//
// It reads documents as they were written, so each check allows for the server's defaults.
// A value of the wrong type is passed over: that is the schema's to report.
package values

import (
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// A kind holds what is particular to one of Kubernetes' own kinds.
type kind struct {
	// name is the format of metadata.name. Nil means a DNS subdomain.
	name *format
	// check is given the whole object, and may be nil.
	check func(v *validator, root *doc.Node)
	// readsLabels says that check reads the object's own labels. Otherwise it reads no metadata but the name and the annotations.
	readsLabels bool
}

var kinds = map[objects.GroupKind]kind{
	{Kind: "Pod"}:                        {check: (*validator).barePod, readsLabels: true},
	{Kind: "PodTemplate"}:                {check: (*validator).podTemplateObject},
	{Kind: "ReplicationController"}:      {check: (*validator).replicationController},
	{Group: "apps", Kind: "DaemonSet"}:   {check: (*validator).daemonSet},
	{Group: "apps", Kind: "Deployment"}:  {check: (*validator).deployment},
	{Group: "apps", Kind: "ReplicaSet"}:  {check: (*validator).replicaSet},
	{Group: "apps", Kind: "StatefulSet"}: {name: statefulSetName, check: (*validator).statefulSet},
	{Group: "batch", Kind: "CronJob"}:    {name: cronJobName, check: (*validator).cronJob},
	{Group: "batch", Kind: "Job"}:        {check: (*validator).job},

	{Kind: "ConfigMap"}:             {check: (*validator).configMap},
	{Kind: "Endpoints"}:             {check: (*validator).endpoints},
	{Kind: "LimitRange"}:            {check: (*validator).limitRange},
	{Kind: "Namespace"}:             {name: dnsLabel, check: (*validator).namespace, readsLabels: true},
	{Kind: "PersistentVolume"}:      {check: (*validator).persistentVolume},
	{Kind: "PersistentVolumeClaim"}: {check: (*validator).persistentVolumeClaim},
	{Kind: "ResourceQuota"}:         {check: (*validator).resourceQuota},
	{Kind: "Secret"}:                {check: (*validator).secret},
	{Kind: "Service"}:               {name: dnsLabel, check: (*validator).service},

	{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}:   {check: (*validator).webhookConfiguration},
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"}: {check: (*validator).webhookConfiguration},

	{Group: "apiregistration.k8s.io", Kind: "APIService"}:   {name: pathSegment, check: (*validator).apiService},
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}: {check: (*validator).autoscaler},
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}:      {check: (*validator).endpointSlice},
	{Group: "networking.k8s.io", Kind: "Ingress"}:           {check: (*validator).ingress},
	{Group: "networking.k8s.io", Kind: "IngressClass"}:      {check: (*validator).ingressClass},
	{Group: "networking.k8s.io", Kind: "NetworkPolicy"}:     {check: (*validator).networkPolicy},
	{Group: "node.k8s.io", Kind: "RuntimeClass"}:            {check: (*validator).runtimeClass},
	{Group: "policy", Kind: "PodDisruptionBudget"}:          {name: pathSegment, check: (*validator).disruptionBudget},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}:     {check: (*validator).priorityClass},
	{Group: "storage.k8s.io", Kind: "CSIDriver"}:            {check: (*validator).csiDriver},
	{Group: "storage.k8s.io", Kind: "StorageClass"}:         {check: (*validator).storageClass},

	{Group: rbac.Group, Kind: "ClusterRole"}:        {name: pathSegment, check: (*validator).role},
	{Group: rbac.Group, Kind: "ClusterRoleBinding"}: {name: pathSegment, check: (*validator).roleBinding},
	{Group: rbac.Group, Kind: "Role"}:               {name: pathSegment, check: (*validator).role},
	{Group: rbac.Group, Kind: "RoleBinding"}:        {name: pathSegment, check: (*validator).roleBinding},
}

// Check returns what is wrong with o's values on Kubernetes 1.minor.
func Check(o *objects.Object, minor int) findings.List {
	v := &validator{object: o, minor: minor}
	k := kinds[o.GroupKind()]
	v.metadata(k.name)
	if k.check != nil {
		v.body(k)
	}
	v.size()
	return v.found
}

// bodySurroundings holds all that a kind's check reads of an object with no annotations, outside the one field of its body.
type bodySurroundings struct {
	apiVersion, kind, name, field string
	minor                         int
	// template is the one that the table of kinds names.
	template *doc.Node
}

// body runs a kind's own check, and only once for a body that environments share.
func (v *validator) body(k kind) {
	o := v.object
	body, isSole := soleBody(o.Root)
	if !isSole || k.readsLabels || o.Get("metadata", "annotations") != nil {
		k.check(v, o.Root)
		return
	}
	key := bodySurroundings{o.APIVersion(), o.Kind(), o.Name(), body.Key, v.minor, o.Template()}
	unlessValid(v, body.Value, key, func(v *validator) { k.check(v, o.Root) })
}

// soleBody returns an object's field beside its type and metadata, such as spec or data, if it has just one.
func soleBody(root *doc.Node) (body doc.Field, isSole bool) {
	count := 0
	for _, field := range root.Fields() {
		if field.Key != "apiVersion" && field.Key != "kind" && field.Key != "metadata" {
			body = field
			count++
		}
	}
	return body, count == 1
}
