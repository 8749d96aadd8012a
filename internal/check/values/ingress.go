package values

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

var (
	// cleanURLPath is for the path types that Kubernetes itself defines.
	cleanURLPath = &format{
		"a clean path", "a path without '//', '%2F', or a '.' or '..' between slashes", 0,
		func(s string) bool {
			return !slices.ContainsFunc([]string{"//", "/./", "/../", "%2f", "%2F"}, func(part string) bool { return strings.Contains(s, part) }) &&
				!strings.HasSuffix(s, "/.") && !strings.HasSuffix(s, "/..")
		},
	}
	ingressController = &format{"a controller's name", "a domain and a path, such as example.com/ingress", 250, isDomainAndPath}
)

func (v *validator) ingress(root *doc.Node) {
	spec := root.Get("spec")
	if v.required(root, "spec") && blank(spec.Get("rules")) && blank(spec.Get("defaultBackend")) {
		v.refuse(spec, "The Ingress has neither `rules` nor a `defaultBackend`", "add one of them")
	}
	class := spec.Get("ingressClassName")
	annotated := root.Get("metadata", "annotations", "kubernetes.io/ingress.class")
	if v.text(class, dnsSubdomain) && class.IsSet() && annotated.IsSet() && !class.Equal(annotated) {
		v.refuse(annotated, "The annotation names a different class from `ingressClassName`", "remove the annotation")
	}
	v.ingressBackend(spec.Get("defaultBackend"))
	for _, rule := range spec.Get("rules").Items() {
		if host := rule.Get("host"); ipAddress.allows(host.Str()) {
			v.refuse(host, "`host` is an IP address, but must be a DNS name", "use a name, or remove `host` to match every request")
		} else {
			v.optionalText(host, hostOrWildcard)
		}
		v.required(rule.Get("http"), "paths")
		for _, path := range rule.Get("http", "paths").Items() {
			v.required(path, "pathType", "backend")
			if kind := path.Get("pathType").Str(); kind != "Exact" && kind != "Prefix" {
				v.optionalText(path.Get("path"), absolutePath)
			} else if v.requiredText(path, "path", absolutePath) {
				v.text(path.Get("path"), cleanURLPath)
			}
			v.ingressBackend(path.Get("backend"))
		}
	}
	for _, tls := range spec.Get("tls").Items() {
		v.eachText(tls.Get("hosts"), hostOrWildcard)
		v.optionalText(tls.Get("secretName"), dnsSubdomain)
	}
}

func (v *validator) ingressBackend(backend *doc.Node) {
	switch v.exactlyOne(backend, "service", "resource") {
	case "resource":
		v.typedReference(backend.Get("resource"))
	case "service":
		service := backend.Get("service")
		v.requiredText(service, "name", v.serviceName())
		switch name, number := service.Get("port", "name"), service.Get("port", "number"); {
		case blank(name) && number.IntOr(0) == 0:
			v.refuseField(service, "port", "The backend names no port", "set `port.number` or `port.name`")
		case blank(name):
			v.port(number)
		case number.IntOr(0) != 0:
			v.refuse(number, "`name` and `number` are both set, but only one may be", "remove one of the two")
		default:
			v.text(name, portName)
		}
	}
}

// typedReference checks an apiGroup, a kind and a name.
func (v *validator) typedReference(reference *doc.Node) {
	v.text(reference.Get("apiGroup"), dnsSubdomain)
	v.requiredText(reference, "kind", pathSegment)
	v.requiredText(reference, "name", pathSegment)
}

func (v *validator) ingressClass(root *doc.Node) {
	v.required(root, "spec")
	v.requiredText(root.Get("spec"), "controller", ingressController)
	parameters := root.Get("spec", "parameters")
	v.typedReference(parameters)
	switch scope := parameters.Get("scope"); {
	case !v.strictlyOneOf(scope, "Cluster", "Namespace"):
	case scope.Str() == "Namespace":
		v.requiredText(parameters, "namespace", dnsLabel)
	default:
		v.forbidden(parameters.Get("namespace"), "unless `scope` is Namespace")
	}
}
