package values

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/doc"
)

var (
	computeNames = []string{"cpu", "memory", "ephemeral-storage"}
	// countedNames are the kinds that a quota counts without the prefix count/.
	countedNames = []string{
		"pods", "services", "services.nodeports", "services.loadbalancers", "replicationcontrollers",
		"resourcequotas", "secrets", "configmaps", "persistentvolumeclaims",
	}
	quotaScopes = []string{"Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass", "CrossNamespacePodAffinity", "VolumeAttributesClass"}

	computeResource = &format{
		"a container's resource", "cpu, memory, ephemeral-storage, hugepages-SIZE, or a name with a domain such as example.com/gpu", 0,
		func(s string) bool {
			return isQualifiedName(s) && (strings.Contains(s, "/") && (!strings.HasPrefix(s, "requests.") || strings.Contains(s, "kubernetes.io/")) ||
				slices.Contains(computeNames, s) || isHugePages(s))
		},
	}
	quotaResource = &format{
		"something that a quota can limit", "a name such as requests.cpu, limits.memory, requests.storage, pods or count/deployments.apps", 0, isQuotaResource,
	}
	storageResource = &format{
		"a resource", "a name such as storage", 0, func(s string) bool { return s == "storage" || isQuotaResource(s) },
	}
	podSecurityVersion = &format{
		"a version of Pod Security", "latest, or a minor version such as v1.34", 0,
		func(s string) bool {
			minor, found := strings.CutPrefix(s, "v1.")
			return s == "latest" || found && minor != "" && consistsOf(minor, isDigit, "") && (minor == "0" || minor[0] != '0')
		},
	}
	namespaceFinalizer = &format{
		"a finalizer's name", "kubernetes, or a name with a domain such as example.com/cleanup", 0,
		func(s string) bool { return isQualifiedName(s) && (strings.Contains(s, "/") || isStandardFinalizer(s)) },
	}
)

func isQuotaResource(s string) bool {
	requested := strings.TrimPrefix(s, "requests.")
	return isQualifiedName(s) && (strings.Contains(s, "/") || s == "requests.storage" || isHugePages(requested) ||
		slices.Contains(countedNames, s) || slices.Contains(computeNames, requested) || slices.Contains(computeNames, strings.TrimPrefix(s, "limits.")))
}

func (v *validator) namespace(root *doc.Node) {
	v.eachText(root.Get("spec", "finalizers"), namespaceFinalizer)
	for _, label := range root.Get("metadata", "labels").Fields() {
		mode, isPodSecurity := strings.CutPrefix(label.Key, "pod-security.kubernetes.io/")
		mode, isVersion := strings.CutSuffix(mode, "-version")
		switch {
		case !isPodSecurity:
		case mode != "enforce" && mode != "audit" && mode != "warn":
			// The server ignores any other label under this prefix.
		case !label.Value.IsSet():
			v.refuse(label.Value, "The label "+label.Key+" has no value", "give it one, or remove it")
		case isVersion:
			v.text(label.Value, podSecurityVersion)
		default:
			v.strictlyOneOf(label.Value, "privileged", "baseline", "restricted")
		}
	}
}

// amounts checks a map from resources to quantities.
func (v *validator) amounts(amounts *doc.Node, name *format) {
	for _, f := range amounts.Fields() {
		if !v.key(f, name) {
			continue
		}
		counted := slices.Contains(countedNames, f.Key) || isCountedResource(f.Key)
		if quantity, ok := v.quantity(f.Value); ok && counted && quantity.MilliValue()%1000 != 0 {
			v.refuse(f.Value, v.subject(f.Value)+" is "+f.Value.Text()+", but it counts whole things", "use a whole number")
		}
	}
}

// isCountedResource reports whether a name with a domain is that of a device or a kind, which come in whole units.
func isCountedResource(name string) bool {
	return strings.Contains(name, "/") && !strings.Contains(name, "kubernetes.io/") && !strings.HasPrefix(name, "requests.")
}

func (v *validator) resourceQuota(root *doc.Node) {
	spec := root.Get("spec")
	v.amounts(spec.Get("hard"), quotaResource)
	v.quotaScopes(spec.Get("scopes").Items(), spec.Get("hard"))
	expressions := spec.Get("scopeSelector", "matchExpressions")
	v.quotaScopes(slices.Collect(expressions.All(doc.Each, "scopeName")), spec.Get("hard"))
	for _, term := range expressions.Items() {
		v.required(term, "scopeName", "operator")
		operator := term.Get("operator")
		switch scope := term.Get("scopeName").Str(); {
		case scope != "PriorityClass" && scope != "VolumeAttributesClass" && !v.strictlyOneOf(operator, "Exists"):
		case !v.strictlyOneOf(operator, "In", "NotIn", "Exists", "DoesNotExist"):
		case operator.Str() == "In" || operator.Str() == "NotIn":
			v.required(term, "values")
		default:
			v.forbidden(term.Get("values"), "when `operator` is Exists or DoesNotExist")
		}
	}
}

func (v *validator) quotaScopes(scopes []*doc.Node, hard *doc.Node) {
	for _, scope := range scopes {
		if !v.strictlyOneOf(scope, quotaScopes...) {
			continue
		}
		if opposite, negated := strings.CutPrefix(scope.Str(), "Not"); negated && slices.ContainsFunc(scopes, func(n *doc.Node) bool { return n.Str() == opposite }) {
			v.refuse(scope, "The scopes "+opposite+" and "+scope.Str()+" exclude each other", "make two quotas")
		}
		for _, f := range hard.Fields() {
			if !strings.Contains(f.Key, "/") && isQuotaResource(f.Key) && !scopeCovers(scope.Str(), f.Key) {
				v.refuse(f.Value, "A quota with the scope "+scope.Str()+" cannot limit "+f.Key, "move it to a quota without that scope")
			}
		}
	}
}

func scopeCovers(scope, name string) bool {
	switch scope {
	case "BestEffort":
		return name == "pods"
	case "VolumeAttributesClass":
		return name == "persistentvolumeclaims" || name == "requests.storage"
	default:
		return name == "pods" || strings.HasSuffix(name, "cpu") || strings.HasSuffix(name, "memory")
	}
}

func (v *validator) limitRange(root *doc.Node) {
	limits := root.Get("spec", "limits")
	v.unique(limits, "type")
	for _, limit := range limits.Items() {
		kind := limit.Get("type")
		name := storageResource
		if v.requiredText(limit, "type", qualifiedName) && !strings.Contains(kind.Str(), "/") {
			v.oneOf(kind, "Pod", "Container", "PersistentVolumeClaim")
		}
		switch kind.Str() {
		case "Container":
			name = computeResource
		case "Pod":
			name = computeResource
			for _, key := range []string{"default", "defaultRequest"} {
				if limit.Get(key).Len() > 0 {
					v.forbidden(limit.Get(key), "when `type` is Pod")
				}
			}
		case "PersistentVolumeClaim":
			if limit.Get("min", "storage") == nil && limit.Get("max", "storage") == nil {
				v.refuse(limit, "A limit on claims needs `min.storage` or `max.storage`", "set one of them")
			}
		}
		for _, bound := range limit.Fields() {
			for _, f := range bound.Value.Fields() {
				v.key(f, name)
				v.limitOrder(limit, bound.Key, f)
			}
		}
	}
}

// limitOf is quantityOf for a map of amounts, where the server reads a null as 0.
func limitOf(n *doc.Node) (amount resource.Quantity, ok bool) {
	amount, ok = quantityOf(n)
	return amount, ok || n.Kind() == doc.NullKind
}

// limitOrder holds one amount of a LimitRange to its place: min, defaultRequest, default, max.
func (v *validator) limitOrder(limit *doc.Node, bound string, f doc.Field) {
	amount, ok := limitOf(f.Value)
	if !ok {
		return
	}
	order := []string{"min", "defaultRequest", "default", "max"}
	place := slices.Index(order, bound)
	if place < 0 {
		low, hasLow := limitOf(limit.Get("min", f.Key))
		high, hasHigh := limitOf(limit.Get("max", f.Key))
		ratio := float64(amount.MilliValue()) / 1000
		if ratio < 1 || hasLow && hasHigh && low.Cmp(high) <= 0 && ratio > float64(high.MilliValue())/float64(low.MilliValue()) {
			v.refuse(f.Value, "The ratio for "+f.Key+" must be from 1 to `max` divided by `min`", "use a ratio in that range")
		}
		return
	}
	for _, higher := range order[place+1:] {
		other, ok := limitOf(limit.Get(higher, f.Key))
		switch {
		case !ok:
		case amount.Cmp(other) > 0:
			v.refuse(f.Value, "`"+bound+"` for "+f.Key+" is "+amount.String()+", above `"+higher+"`, which is "+other.String(),
				"keep them in the order min, defaultRequest, default, max")
		case bound == "defaultRequest" && higher == "default" && amount.Cmp(other) != 0 && (isCountedResource(f.Key) || isHugePages(f.Key)):
			v.refuse(f.Value, f.Key+" cannot be overcommitted, so its `defaultRequest` must equal its `default`", "make the two equal")
		}
	}
}
