package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// UnservedRoute names this rule.
const UnservedRoute findings.Rule = "unserved-route"

var unservedRouteRule = Rule{
	ID: UnservedRoute, run: unservedRoute,
	Summary: "No controller takes a route, another route takes its requests, or its certificate is for other hosts.",
}

// unservedRoute gives only warnings, since a cluster may have controllers that its facts leave out.
func unservedRoute(x *index) {
	t := x.traffic()
	claims := map[routeClaim]routeClaimant{}
	for _, ingress := range t.ingresses() {
		t.checkIngressClass(ingress)
		t.checkTLSHosts(ingress)
		t.claimIngressPaths(ingress, claims)
	}
	for _, route := range x.ofKind(routeGroup, "Route") {
		t.claimRouteHost(route, claims)
	}
	for _, route := range x.ofKind(gatewayGroup, "HTTPRoute") {
		t.claimHTTPMatches(route, claims)
	}
	t.checkTraefikPriorities()
}

func (t *traffic) checkIngressClass(ingress *objects.Object) {
	stated := statedIngressClass(ingress)
	if stated == nil {
		t.checkClassless(ingress)
		return
	}
	// The annotation needs no IngressClass, so missing-reference does not follow it.
	named := t.controllerOfClass(stated.Str())
	if ingress.Get("spec", "ingressClassName").IsSet() || named == nil || named.External || len(t.podsOfController(named)) > 0 {
		return
	}
	classes := t.ingressClassNames()
	if len(classes) > 0 && !slices.ContainsFunc(classes, func(class string) bool { return cmp.Or(t.controllerOfClass(class), named) == named }) {
		t.warn(ingress.Errorf(UnservedRoute, stated, "This asks for %s, but the cluster's classes are %s, so no controller would serve the Ingress.", named.Title, text.Some(classes)).
			WithFixf("replace the annotation with spec.ingressClassName: %s", classes[0]))
	}
}

func (t *traffic) ingressClassNames() (names []string) {
	for _, id := range t.all(objects.GroupKind{Group: networkingGroup, Kind: "IngressClass"}) {
		names = append(names, id.Name)
	}
	return names
}

// checkClassless speaks only if the classes are in sight, or the Ingress is written for a controller that needs one.
func (t *traffic) checkClassless(ingress *objects.Object) {
	classes := t.ofKind(networkingGroup, "IngressClass")
	fallback := t.defaultIngressClass()
	if class := t.find(networkingGroup, "IngressClass", "", fallback); fallback != "" && (class == nil || class.IsDefaultClass()) || t.facts.Ingress.Kind == "Route" {
		return
	}
	for _, class := range classes {
		controller := t.controllerOfClass(class.Name())
		if controller == nil || controller.ServesClassless || t.controllerEnables(t.podsOfController(controller), "watchingresswithoutclass") {
			return
		}
	}
	if len(classes) > 0 {
		t.warn(ingress.Errorf(UnservedRoute, ingress.Get("spec"), "The Ingress names no class and none is the default, so no controller would serve it.").
			WithFixf("set spec.ingressClassName to %s", strings.Join(t.ingressClassNames(), " or ")))
		return
	}
	if meant := annotatedController(ingress); meant != nil && !meant.ServesClassless && !t.controllerEnables(t.podsOfController(meant), "watchingresswithoutclass") {
		t.warn(ingress.Errorf(UnservedRoute, ingress.Get("spec"), "The Ingress names no class. Unless the cluster has a default one, %s would ignore it.", meant.Title).
			WithFix("set spec.ingressClassName, or state the default as `cluster: ingress: class`"))
	}
}

// checkTLSHosts needs both a rule without a certificate and a certificate without a rule, since either alone may be meant.
func (t *traffic) checkTLSHosts(ingress *objects.Object) {
	secured := slices.Collect(ingress.Root.All("spec", "tls", doc.Each, "hosts", doc.Each))
	if len(secured) == 0 {
		return
	}
	served := textsOfItems(ingress.Get("spec", "rules"), "host")
	bare := slices.IndexFunc(served, func(host string) bool {
		return !slices.ContainsFunc(secured, func(at *doc.Node) bool { return coversHost(at.Str(), host) || coversHost(host, at.Str()) })
	})
	spare := slices.IndexFunc(secured, func(at *doc.Node) bool {
		return !slices.ContainsFunc(served, func(host string) bool { return coversHost(at.Str(), host) || coversHost(host, at.Str()) })
	})
	if bare >= 0 && spare >= 0 {
		t.warn(ingress.Errorf(UnservedRoute, secured[spare], "TLS is set up for %s, which no rule serves, and not for %s, which would get the controller's default certificate.",
			secured[spare].Str(), served[bare]).WithFixf("list %s under tls.hosts, or correct the rule's host", served[bare]))
	}
}

// A routeClaim is a set of requests that only one route can have. scope tells apart the proxies.
type routeClaim struct{ scope, host, match string }

type routeClaimant struct {
	route   *objects.Object
	backend *doc.Node
}

func (t *traffic) claimIngressPaths(ingress *objects.Object, claims map[routeClaim]routeClaimant) {
	scope := "Ingress " + t.ingressClassOf(ingress)
	for _, annotation := range ingress.Get("metadata", "annotations").Fields() {
		// These let several rules share a path.
		if containsAny(annotation.Key, "canary", "/conditions.", "mergeable-ingress-type", "konghq.com/", "router.priority", "weight") {
			return
		}
		if endsWithAny(annotation.Key, "/router.entrypoints", "/router.tls", "/group.name", "/listen-ports", "/use-private-ip", "/override-frontend-port") {
			scope += " " + annotation.Value.Text()
		}
	}
	// A cloud makes a load balancer for each Ingress outside a group.
	if controller := t.controllerOf(ingress); controller != nil && controller.External && controller.Name != "agic" && annotationAt(ingress, controller.Prefix+"group.name") == nil {
		scope += " " + ingress.ID().String()
	}
	for _, p := range ingressPathsOf(ingress) {
		claim := routeClaim{scope, p.host, p.path()}
		if p.pathType() == "Exact" {
			claim.match += " exactly"
		}
		backend := p.at.Get("backend")
		first, taken := claims[claim]
		if !taken {
			claims[claim] = routeClaimant{ingress, backend}
			continue
		}
		sameBackend := first.route.Namespace() == ingress.Namespace() && first.backend.Equal(backend)
		if controller := t.controllerOf(ingress); sameBackend && (first.route == ingress || controller == nil || controller.Name != "nginx") ||
			first.backend.Holds("use-annotation") {
			continue
		}
		t.warn(ingress.Errorf(UnservedRoute, p.at, "The %s already has %s%s, so the controller would refuse this rule, or send the requests to only one of the two.",
			first.route.Blame(), cmp.Or(p.host, "*"), p.path()).WithFix("change the host or the path, or remove one of the two"))
	}
}

// claimRouteHost follows OpenShift's router: the oldest Route has a path, and its namespace has the whole host.
func (t *traffic) claimRouteHost(route *objects.Object, claims map[routeClaim]routeClaimant) {
	host := route.Get("spec", "host")
	if host.Str() == "" {
		return
	}
	whole := routeClaim{scope: "Route", host: host.Str()}
	path := routeClaim{"Route", host.Str(), "path " + route.Get("spec", "path").Str()}
	owner := cmp.Or(claims[whole].route, route)
	switch {
	case claims[path].route != nil:
		t.warn(route.Errorf(UnservedRoute, host, "The %s has the same host and path, so the router would reject the newer one as HostAlreadyClaimed.", claims[path].route.Blame()).
			WithFix("change the host or the path, or remove one of the two"))
	case owner.Namespace() != route.Namespace():
		t.warn(route.Errorf(UnservedRoute, host, "The %s has this host. Unless the router lets namespaces share hosts, it would reject the newer Route as HostAlreadyClaimed.", owner.Blame()).
			WithFix("use another host, or one namespace for both"))
	default:
		claims[whole] = routeClaimant{route: owner}
		claims[path] = routeClaimant{route: route}
	}
}

func (t *traffic) claimHTTPMatches(route *objects.Object, claims map[routeClaim]routeClaimant) {
	hosts := route.Get("spec", "hostnames").Strs()
	if len(hosts) == 0 {
		hosts = []string{"*"}
	}
	for _, parent := range route.Get("spec", "parentRefs").Items() {
		scope := strings.Join([]string{parentID(route, parent).String(), parent.Get("sectionName").Str(), parent.Get("port").Text()}, " ")
		for _, rule := range route.Get("spec", "rules").Items() {
			for _, match := range httpMatchesOf(rule) {
				for _, host := range hosts {
					claim := routeClaim{scope, host, match}
					first, taken := claims[claim]
					if !taken {
						claims[claim] = routeClaimant{route, rule}
					} else if first.route != route && (first.route.Namespace() != route.Namespace() || !first.backend.Equal(rule)) {
						t.warn(route.Errorf(UnservedRoute, rule, "The %s has the same match for %s on the same listeners, so only the older route would get the requests.", first.route.Blame(), host).
							WithFix("change the hostname or the match, or give each route its own listener with sectionName"))
					}
				}
			}
		}
	}
}

// httpMatchesOf returns a rule's matches as text, with their defaults filled in.
func httpMatchesOf(rule *doc.Node) (matches []string) {
	stated := rule.Get("matches").Items()
	if len(stated) == 0 {
		stated = []*doc.Node{doc.Map()}
	}
	for _, match := range stated {
		path := match.Get("path")
		matches = append(matches, cmp.Or(path.Get("type").Str(), "PathPrefix")+cmp.Or(path.Get("value").Str(), "/")+match.Without("path").String())
	}
	return matches
}
