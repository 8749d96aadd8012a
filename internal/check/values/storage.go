package values

import (
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

var (
	// Provisioners and drivers are checked in lower case.
	provisionerName = &format{qualifiedName.what, qualifiedName.rule, 0, func(s string) bool { return isQualifiedName(strings.ToLower(s)) }}
	storageDriver   = &format{
		"a CSI driver's name", "letters, digits, '-' and '.', such as disk.example.com", 63,
		func(s string) bool { return isDNSSubdomain(strings.ToLower(s)) },
	}
)

func (v *validator) persistentVolumeClaim(root *doc.Node) {
	v.required(root, "spec")
	v.claimSpec(root.Get("spec"))
}

// claimSpec checks the spec of a PersistentVolumeClaim, or of a template for one.
func (v *validator) claimSpec(spec *doc.Node) {
	if spec.Kind() != doc.MapKind {
		return
	}
	v.storageTerms(spec)
	v.selector(spec.Get("selector"))
	size := spec.Get("resources", "requests", "storage")
	if !size.IsSet() {
		v.refuseField(spec, "resources", "The claim does not say how much storage it needs", "set `resources.requests.storage`, such as 1Gi")
	}
	v.positiveQuantity(size, "use an amount such as 1Gi")
	source := spec.Get("dataSource")
	reference := spec.Get("dataSourceRef")
	if !blank(reference.Get("namespace")) {
		return // Whether the server even keeps this depends on a feature gate.
	}
	v.claimSource(reference)
	switch kind, group := source.Get("kind").Str(), source.Get("apiGroup").Str(); {
	case source.IsSet() && reference.IsSet():
		if slices.ContainsFunc([]string{"apiGroup", "kind", "name"}, func(key string) bool { return source.Get(key).Str() != reference.Get(key).Str() }) {
			v.refuse(source, "`dataSource` and `dataSourceRef` differ", "remove `dataSource`")
		}
	// The server drops any other dataSource before it looks.
	case kind == "PersistentVolumeClaim" && group == "", kind == "VolumeSnapshot" && group == "snapshot.storage.k8s.io":
		v.claimSource(source)
	}
}

func (v *validator) claimSource(source *doc.Node) {
	group := source.Get("apiGroup")
	v.optionalText(group, dnsSubdomain)
	if v.required(source, "kind", "name") && source.IsSet() && blank(group) && source.Get("kind").Str() != "PersistentVolumeClaim" {
		v.refuseField(source, "apiGroup", "A source other than a PersistentVolumeClaim needs its `apiGroup`", "set `apiGroup`, such as snapshot.storage.k8s.io")
	}
}

// storageTerms checks what a claim and a volume both state.
func (v *validator) storageTerms(spec *doc.Node) {
	v.required(spec, "accessModes")
	modes := spec.Get("accessModes")
	for _, mode := range modes.Items() {
		v.strictlyOneOf(mode, "ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod")
		if mode.Str() == "ReadWriteOncePod" && slices.ContainsFunc(modes.Items(), func(other *doc.Node) bool { return !other.Equal(mode) }) {
			v.refuse(modes, "ReadWriteOncePod cannot be combined with another access mode", "keep one of them")
		}
	}
	v.strictlyOneOf(spec.Get("volumeMode"), "Filesystem", "Block")
	v.optionalText(spec.Get("storageClassName"), dnsSubdomain)
	if v.minor >= 34 {
		v.optionalText(spec.Get("volumeAttributesClassName"), dnsSubdomain)
	}
}

func (v *validator) persistentVolume(root *doc.Node) {
	spec := root.Get("spec")
	if !v.required(root, "spec") {
		return
	}
	v.storageTerms(spec)
	if capacity := spec.Get("capacity"); !capacity.Get("storage").IsSet() || capacity.Len() > 1 {
		v.refuseField(spec, "capacity", "`capacity` must hold `storage` and nothing else", "set `capacity.storage`, such as 1Gi")
	}
	v.positiveQuantity(spec.Get("capacity", "storage"), "use an amount such as 1Gi")
	v.required(spec.Get("nodeAffinity"), "required")
	v.nodeSelector(spec.Get("nodeAffinity", "required"))
	var sources []string
	for _, f := range spec.Fields() {
		if _, isDisk := diskNeeds[f.Key]; (isDisk || f.Key == "local") && f.Value.IsSet() {
			sources = append(sources, f.Key)
			v.diskSource(f.Key, f.Value)
			v.persistentSource(spec, f.Key, f.Value)
		}
	}
	if v.atMostOne(spec, sources...) == "" {
		v.refuse(spec, "The volume has no source", "add one, such as `csi`, `nfs` or `local`")
	}
}

func (v *validator) persistentSource(spec *doc.Node, kind string, source *doc.Node) {
	switch kind {
	case "hostPath":
		if policy := spec.Get("persistentVolumeReclaimPolicy"); policy.Str() == "Recycle" && path.Clean(source.Get("path").Str()) == "/" {
			v.refuse(policy, "Recycling the host path / would erase the node", "use Retain")
		}
	case "local":
		v.requiredText(source, "path", noBacksteps)
		if blank(spec.Get("nodeAffinity")) {
			v.refuseField(spec, "nodeAffinity", "A local volume must say which node it is on", "set `nodeAffinity.required`")
		}
	case "fc":
		v.between(source.Get("lun"), 0, 255)
		if v.exactlyOne(source, "targetWWNs", "wwids") == "targetWWNs" {
			v.required(source, "lun")
		}
	case "csi":
		v.required(source, "volumeHandle")
		v.text(source.Get("driver"), storageDriver)
		for _, key := range []string{"controllerPublishSecretRef", "controllerExpandSecretRef", "nodePublishSecretRef", "nodeExpandSecretRef"} {
			v.requiredText(source.Get(key), "name", dnsSubdomain)
			v.requiredText(source.Get(key), "namespace", dnsLabel)
		}
	}
}

func (v *validator) storageClass(root *doc.Node) {
	v.requiredText(root, "provisioner", provisionerName)
	v.oneOf(root.Get("reclaimPolicy"), "Delete", "Retain")
	v.strictlyOneOf(root.Get("volumeBindingMode"), "Immediate", "WaitForFirstConsumer")
	v.atMostItems(root.Get("parameters"), 512)
	if unnamed := root.Get("parameters", ""); unnamed != nil {
		v.refuse(unnamed, "A parameter has an empty key", "name or remove it")
	}
	terms := root.Get("allowedTopologies").Items()
	for i, term := range terms {
		if slices.ContainsFunc(terms[:i], term.Equal) {
			v.refuse(term, "This topology is listed twice", "remove one of the two")
		}
		if blank(term.Get("matchLabelExpressions")) {
			v.refuseField(term, "matchLabelExpressions", "The topology selects nothing", "add `matchLabelExpressions`, or remove the item")
		}
		v.unique(term.Get("matchLabelExpressions"), "key")
		for _, expression := range term.Get("matchLabelExpressions").Items() {
			v.requiredText(expression, "key", qualifiedName)
			v.required(expression, "values")
			v.unique(expression.Get("values"))
		}
	}
}

func (v *validator) csiDriver(root *doc.Node) {
	spec := root.Get("spec")
	v.strictlyOneOf(spec.Get("fsGroupPolicy"), "ReadWriteOnceWithFSType", "File", "None")
	for _, mode := range spec.Get("volumeLifecycleModes").Items() {
		v.strictlyOneOf(mode, "Persistent", "Ephemeral")
	}
	v.unique(spec.Get("tokenRequests"), "audience")
	for _, request := range spec.Get("tokenRequests").Items() {
		v.between(request.Get("expirationSeconds"), 600, 1<<32)
	}
	if v.minor >= 34 {
		v.atLeast(spec.Get("nodeAllocatableUpdatePeriodSeconds"), 10)
	}
}
