package check

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// A traefikMatcher is one call in a rule, such as Host(`example.com`).
type traefikMatcher struct {
	name    string
	values  []string
	negated bool
	// unquoted says that it has an argument which is in neither backticks nor double quotes.
	unquoted bool
}

const traefikString = "`[^`]*`|\"[^\"]*\""

var (
	traefikCall  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(!?)\s*(\w+)\(((?:` + traefikString + `|[^()])*)\)`) })
	traefikValue = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(traefikString) })
)

func traefikMatchersIn(rule string) (matchers []traefikMatcher) {
	for _, call := range traefikCall().FindAllStringSubmatch(rule, -1) {
		matcher := traefikMatcher{name: call[2], negated: call[1] != ""}
		for _, quoted := range traefikValue().FindAllString(call[3], -1) {
			matcher.values = append(matcher.values, quoted[1:len(quoted)-1])
		}
		matcher.unquoted = strings.Trim(traefikValue().ReplaceAllString(call[3], ""), ", \n") != ""
		matchers = append(matchers, matcher)
	}
	return matchers
}

func (t *traffic) traefikPods() []controllerPod {
	return t.podsOfController(kinds.IngressControllers()["traefik"])
}

func (t *traffic) runsTraefik(major uint64) bool {
	return slices.ContainsFunc(t.traefikPods(), func(pod controllerPod) bool {
		version := semanticVersion(pod.container)
		return version != nil && version.Major() == major
	})
}

// traefikEntryPoints returns the addresses by name in lower case, if Traefik is in sight and has them as flags.
func (t *traffic) traefikEntryPoints() map[string]string {
	addresses := map[string]string{}
	for _, pod := range t.traefikPods() {
		for flag := range launchFlags(pod.container) {
			if parts := strings.Split(strings.ToLower(flag.name), "."); len(parts) == 3 && parts[0] == "entrypoints" && parts[2] == "address" {
				addresses[parts[1]] = flag.value
			}
		}
	}
	return addresses
}

func (t *traffic) checkEntryPoints(route *objects.Object, at *doc.Node, names []string) {
	known := slices.Sorted(maps.Keys(t.traefikEntryPoints()))
	for _, name := range names {
		if len(known) > 0 && name != "traefik" && !slices.Contains(known, strings.ToLower(name)) {
			t.warn(route.Errorf(IngressController, at, "Traefik has no entry point named %q, so the route would not be served there.", name).WithFix(text.Fix(name, known)))
		}
	}
}

func (t *traffic) checkTraefikIngress(ingress *objects.Object, traefik *kinds.IngressController) {
	if annotationAt(ingress, traefik.Prefix+"router.pathmatcher") == nil && !t.runsTraefik(2) {
		t.checkLiteralPaths(ingress, traefik)
	}
	entryPoints := annotationAt(ingress, traefik.Prefix+"router.entrypoints")
	t.checkEntryPoints(ingress, entryPoints, commaList(entryPoints))
	middlewares := annotationAt(ingress, traefik.Prefix+"router.middlewares")
	for _, name := range commaList(middlewares) {
		t.checkQualifiedMiddleware(ingress, middlewares, name)
	}
}

// traefikIDs returns what provides a kind in either of Traefik's groups.
func (t *traffic) traefikIDs(kind string) []objects.ID {
	return slices.Concat(t.all(objects.GroupKind{Group: "traefik.io", Kind: kind}), t.all(objects.GroupKind{Group: "traefik.containo.us", Kind: kind}))
}

// checkQualifiedMiddleware follows NAMESPACE-NAME@kubernetescrd. One that is like none in sight may be the cluster's.
func (t *traffic) checkQualifiedMiddleware(route *objects.Object, at *doc.Node, reference string) {
	name, provider, qualified := strings.Cut(reference, "@")
	if qualified && provider != "kubernetescrd" && text.Closest(provider, []string{"kubernetescrd"}) == "" {
		return
	}
	meant := ""
	for _, id := range t.traefikIDs("Middleware") {
		full := id.Namespace + "-" + id.Name
		if provider == "kubernetescrd" && (name == full || id.Namespace == "" && strings.HasSuffix(name, full)) {
			return
		}
		if name == id.Name || endsWithAny(name, "-"+id.Name, "/"+id.Name) || text.Closest(name, []string{full}) != "" {
			meant = cmp.Or(id.Namespace, "NAMESPACE") + "-" + id.Name
		}
	}
	if meant != "" || provider != "kubernetescrd" {
		t.warn(route.Errorf(IngressController, at, "Traefik has no middleware named %s, so it would drop the route and answer 404.", reference).
			WithFixf("use %s@kubernetescrd", cmp.Or(meant, "NAMESPACE-NAME")))
	}
}

func (t *traffic) checkTraefikObjects() {
	for _, kind := range []string{"IngressRoute", "IngressRouteTCP", "Middleware"} {
		for _, o := range t.traefikObjects(kind) {
			if o.GroupKind().Group == "traefik.containo.us" && t.runsTraefik(3) && !t.runsTraefik(2) {
				t.warn(o.Errorf(IngressController, o.Get("apiVersion"), "Traefik 3 does not watch this group, so it would ignore the %s.", kind).WithFix("use apiVersion traefik.io/v1alpha1"))
			}
			t.checkEntryPoints(o, o.Get("spec", "entryPoints"), o.Get("spec", "entryPoints").Strs())
			for _, middleware := range o.Get("spec", "chain", "middlewares").Items() {
				t.followTraefikReference(o, middleware, "Middleware")
			}
			for _, route := range o.Get("spec", "routes").Items() {
				t.checkTraefikRoute(o, route)
			}
		}
	}
}

func (t *traffic) checkTraefikRoute(o *objects.Object, route *doc.Node) {
	t.checkTraefikRule(o, route)
	if o.Kind() != "IngressRoute" {
		return
	}
	for _, middleware := range route.Get("middlewares").Items() {
		t.followTraefikReference(o, middleware, "Middleware")
	}
	for _, service := range route.Get("services").Items() {
		switch kind := service.Get("kind"); kind.Str() {
		case "", "Service":
			t.checkCrossNamespace(o, service)
		case "TraefikService":
			t.followTraefikReference(o, service, "TraefikService")
		default:
			t.reportOnce(o.Errorf(IngressController, kind, "Traefik has no backend of the kind %q, so it would drop the route.", kind.Str()).
				WithFix(text.Fix(kind.Str(), []string{"Service", "TraefikService"})))
		}
	}
}

func (t *traffic) followTraefikReference(from *objects.Object, reference *doc.Node, kind string) {
	name := reference.Get("name")
	if strings.Contains(name.Str(), "@") {
		if kind == "Middleware" {
			t.checkQualifiedMiddleware(from, name, name.Str())
		}
		return
	}
	t.checkCrossNamespace(from, reference)
	id := providedID(from.GroupKind().Group, kind, cmp.Or(reference.Get("namespace").Str(), from.Namespace()), name.Str())
	inEitherGroup := slices.ContainsFunc(t.traefikIDs(kind), func(other objects.ID) bool { return other.Namespace == id.Namespace && other.Name == id.Name })
	if !inEitherGroup && id.Name != "" {
		t.requireForController(from, name, id)
	}
}

// checkCrossNamespace speaks only if Traefik's flags are in sight.
func (t *traffic) checkCrossNamespace(from *objects.Object, reference *doc.Node) {
	namespace := reference.Get("namespace")
	if namespace.Str() == "" || namespace.Str() == from.Namespace() || from.Namespace() == "" {
		return
	}
	if pods := t.traefikPods(); len(pods) > 0 && !t.controllerEnables(pods, "allowcrossnamespace") {
		t.warn(from.Errorf(IngressController, namespace, "The %s does not allow references to other namespaces, so it would drop the route.", pods[0].Blame()).
			WithFix("use one namespace for both, or give Traefik --providers.kubernetescrd.allowCrossNamespace=true"))
	}
}

func (t *traffic) checkTraefikRule(o *objects.Object, route *doc.Node) {
	match := route.Get("match")
	matchers := traefikMatchersIn(match.Str())
	known := []string{"ClientIP", "Header", "HeaderRegexp", "Host", "HostRegexp", "Method", "Path", "PathPrefix", "PathRegexp", "Query", "QueryRegexp"}
	if o.Kind() == "IngressRouteTCP" {
		known = []string{"ALPN", "ClientIP", "HostSNI", "HostSNIRegexp"}
	}
	for _, matcher := range matchers {
		var problem, fix string
		switch {
		case matcher.unquoted:
			problem = "Traefik cannot read the value of " + matcher.name
			fix = "put each value in backticks"
		case matcher.isVersion2():
			if syntax, _ := t.controllerOption(t.traefikPods(), "defaultrulesyntax"); cmp.Or(route.Get("syntax").Str(), syntax) == "v2" || o.GroupKind().Group != "traefik.io" || t.runsTraefik(2) {
				continue
			}
			problem = matcher.name + " is written for Traefik 2, which Traefik 3 does not read"
			fix = "give each matcher one value and join them with ||, write Header for Headers, and use HostRegexp or PathRegexp with a plain regular expression"
		case !slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, matcher.name) }):
			problem = "An " + o.Kind() + " has no matcher " + matcher.name
			fix = text.Fix(matcher.name, known)
		case matcher.name == "HostSNI" && !slices.Contains(matcher.values, "*") && !o.Get("spec", "tls").IsSet():
			problem = "Only a TLS connection has a host to match"
			fix = "use HostSNI(`*`), or add spec.tls"
		default:
			continue
		}
		t.warn(o.Errorf(IngressController, match, "%s, so the route would get no requests.", problem).WithFix(fix))
		return
	}
}

func (m traefikMatcher) isVersion2() bool {
	switch m.name {
	case "Headers", "HeadersRegexp", "HostHeader":
		return true
	case "Host", "HostSNI", "Method", "ClientIP":
		return len(m.values) > 1
	case "Path", "PathPrefix":
		return len(m.values) > 1 || strings.Contains(strings.Join(m.values, ""), "{")
	case "HostRegexp":
		// A placeholder starts with a name, and a repeat such as {2} with a digit.
		_, inBraces, _ := strings.Cut(strings.Join(m.values, ""), "{")
		return len(m.values) > 1 || inBraces != "" && (inBraces[0] < '0' || inBraces[0] > '9')
	}
	return false
}
