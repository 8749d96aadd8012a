package values

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

var (
	strictVariable = &format{"a variable's name before Kubernetes 1.32", "letters, digits, '_', '-' and '.', not starting with a digit", 0, func(s string) bool {
		return s != "" && s != "." && !isDigit(s[0]) && !strings.HasPrefix(s, "..") && consistsOf(s, isAlphanumeric, "_-.")
	}}
	relaxedVariable = &format{"a variable's name", "printable ASCII other than '='", 0, func(s string) bool {
		return s != "" && consistsOf(s, func(c byte) bool { return ' ' <= c && c <= '~' && c != '=' }, "")
	}}

	variableFields = []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels['KEY']", "metadata.annotations['KEY']",
		"spec.nodeName", "spec.serviceAccountName", "status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
	fileFields = []string{"metadata.name", "metadata.namespace", "metadata.uid", "metadata.labels", "metadata.annotations"}

	cpuDivisors  = []string{"1m", "1"}
	byteDivisors = []string{"1", "1k", "1M", "1G", "1T", "1P", "1E", "1Ki", "1Mi", "1Gi", "1Ti", "1Pi", "1Ei"}
)

func (v *validator) environment(container *doc.Node) {
	name := strictVariable
	if v.minor >= 32 {
		name = relaxedVariable
	}
	for _, variable := range container.Get("env").Items() {
		v.requiredText(variable, "name", name)
		from := variable.Get("valueFrom")
		if !from.IsSet() {
			continue
		}
		if variable.Get("value").Str() != "" {
			// The line of `value` is not blamed, as it may hold a secret.
			v.refuse(from, "`value` and `valueFrom` are both set, but only one may be", "remove one of the two")
		}
		switch key := v.exactlyOne(from, "configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "fileKeyRef"); key {
		case "configMapKeyRef", "secretKeyRef":
			v.requiredText(from.Get(key), "name", dnsSubdomain)
			v.requiredText(from.Get(key), "key", configKey)
		case "fieldRef":
			if from.Get(key, "fieldPath").Str() != "spec.host" { // An old name for spec.nodeName.
				v.fieldRef(from.Get(key), variableFields)
			}
		case "resourceFieldRef":
			v.resourceFieldRef(from.Get(key))
		case "fileKeyRef":
			if v.minor < 35 {
				v.refuse(from.Get(key), "`fileKeyRef` is off before Kubernetes 1.35", "read the value from a ConfigMap or a Secret")
			}
			v.required(from.Get(key), "key", "volumeName")
			v.requiredText(from.Get(key), "path", noBacksteps)
		}
	}
	for _, source := range container.Get("envFrom").Items() {
		v.optionalText(source.Get("prefix"), name)
		if ref := source.Get(v.exactlyOne(source, "configMapRef", "secretRef")); v.required(ref, "name") {
			v.optionalPrefix(ref.Get("name"), dnsSubdomain)
		}
	}
}

func (v *validator) fieldRef(ref *doc.Node, fields []string) {
	v.oneOf(ref.Get("apiVersion"), "v1")
	v.required(ref, "fieldPath")
	path := ref.Get("fieldPath")
	field, subscript, _ := strings.Cut(path.Str(), "['")
	key, closed := strings.CutSuffix(subscript, "']")
	switch {
	case !closed || field != "metadata.labels" && field != "metadata.annotations":
		v.oneOf(path, fields...)
	case field == "metadata.labels" && !qualifiedName.allows(key), !annotationKey.allows(key):
		v.refuse(path, "`fieldPath` has the key "+quote(key)+", which is not "+qualifiedName.what, "use "+qualifiedName.rule)
	}
}

func (v *validator) resourceFieldRef(ref *doc.Node) {
	v.required(ref, "resource")
	name := ref.Get("resource").Str()
	if !strings.HasPrefix(name, "limits.hugepages-") && !strings.HasPrefix(name, "requests.hugepages-") && !v.oneOf(ref.Get("resource"),
		"limits.cpu", "limits.memory", "limits.ephemeral-storage", "requests.cpu", "requests.memory", "requests.ephemeral-storage") {
		return
	}
	divisors := byteDivisors
	if strings.HasSuffix(name, ".cpu") {
		divisors = cpuDivisors
	}
	if divisor, ok := quantityOf(ref.Get("divisor")); ok && !divisor.IsZero() && !slices.Contains(divisors, divisor.String()) {
		v.refuse(ref.Get("divisor"), "`divisor` cannot be "+divisor.String()+" for this resource", "use one of "+strings.Join(divisors, ", "))
	}
}
