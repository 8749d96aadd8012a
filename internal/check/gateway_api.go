package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/text"
)

// GatewayAPI names this rule.
const GatewayAPI findings.Rule = "gateway-api"

var gatewayAPIRule = Rule{
	ID: GatewayAPI, run: gatewayAPI,
	Summary: "A Gateway would not accept a route, a listener or a reference.",
}

func gatewayAPI(x *index) {
	t := x.traffic()
	for _, gateway := range x.ofKind(gatewayGroup, "Gateway") {
		t.checkGatewayClass(gateway)
		t.checkListeners(gateway)
		t.checkGrants(gateway)
	}
	for _, route := range t.gatewayRoutes() {
		t.checkParents(route)
		t.checkGrants(route)
		t.checkRouteRules(route)
	}
}

func parentID(route *objects.Object, parent *doc.Node) objects.ID {
	group := gatewayGroup
	if stated := parent.Get("group"); stated.IsSet() {
		group = stated.Str()
	}
	return providedID(group, cmp.Or(parent.Get("kind").Str(), "Gateway"), cmp.Or(parent.Get("namespace").Str(), route.Namespace()), parent.Get("name").Str())
}

// checkParents gives an error only for a route that no parent accepts.
func (t *traffic) checkParents(route *objects.Object) {
	parents := route.Get("spec", "parentRefs").Items()
	var refusals []findings.Finding
	for _, parent := range parents {
		id := parentID(route, parent)
		if id.GroupKind != (objects.GroupKind{Group: gatewayGroup, Kind: "Gateway"}) {
			continue
		}
		held, provided := t.provide(id)
		if !provided {
			t.checkMissingGateway(route, parent, id)
		} else if held.rendered != nil {
			refusals = append(refusals, t.refusalsBy(held.rendered, route, parent)...)
		}
	}
	for _, refusal := range refusals {
		t.reportOnce(refusal.AsWarningIf(len(refusals) < len(parents)))
	}
}

// checkMissingGateway is silent if no Gateway is known, unless this one would be in a namespace that the render makes.
func (t *traffic) checkMissingGateway(route *objects.Object, parent *doc.Node, id objects.ID) {
	known := t.all(id.GroupKind)
	if t.required(id, "") || len(known) == 0 && t.byID[providedID("", "Namespace", "", id.Namespace)] == nil {
		return
	}
	fix := t.fixMissing(id)
	if i := slices.IndexFunc(known, func(other objects.ID) bool { return other.Name == id.Name }); i >= 0 {
		fix = "set namespace: " + known[i].Namespace + " beside the name"
	}
	t.warn(route.Errorf(GatewayAPI, parent.Get("name"), "Nothing provides the Gateway %s, so the route would get no status and no requests.", refs.DeclaredName(id)).WithFix(fix))
}

// refusalsBy narrows a Gateway's listeners as its controller does, and returns one finding if none is left.
func (t *traffic) refusalsBy(gateway, route *objects.Object, parent *doc.Node) []findings.Finding {
	all := gateway.Get("spec", "listeners")
	listeners := slices.Clone(all.Items())
	var tried []*doc.Node
	leavesNone := func(fits func(listener *doc.Node) bool) bool {
		tried = slices.Clone(listeners)
		listeners = slices.DeleteFunc(listeners, func(listener *doc.Node) bool { return !fits(listener) })
		return len(listeners) == 0
	}
	refuse := func(at *doc.Node, problem, reason, fix string) []findings.Finding {
		finding := route.Errorf(GatewayAPI, at, "The %s %s, so it would refuse the route as %s.", gateway.Blame(), problem, reason).WithFix(fix)
		// Which namespace an object is in, and which labels that has, may be settled outside the manifests.
		return []findings.Finding{finding.AsWarningIf(reason == "NotAllowedByListeners" || !t.isRendered(gateway))}
	}
	section := parent.Get("sectionName")
	port := parent.Get("port")
	hostnames := route.Get("spec", "hostnames")
	switch {
	case len(listeners) == 0 || all.Any(isSubstituted) || parent.Any(isSubstituted) || hostnames.Any(isSubstituted):
	case leavesNone(func(l *doc.Node) bool { return section.Str() == "" || l.Get("name").Equal(section) }):
		return refuse(section, fmt.Sprintf("has no listener named %q", section.Str()), "NoMatchingParent", text.Fix(section.Str(), textsOfItems(all, "name")))
	case leavesNone(func(l *doc.Node) bool { return !port.IsSet() || l.Get("port").Equal(port) }):
		return refuse(port, "has no such listener on port "+port.Text(), "NoMatchingParent", "use the listener's port, "+tried[0].Get("port").Text()+", or remove port")
	case leavesNone(func(l *doc.Node) bool { return listenerCarries(l, route.Kind()) }):
		return refuse(parent, "has no listener here that takes a "+route.Kind(), "NotAllowedByListeners",
			"attach to a listener whose protocol and allowedRoutes.kinds fit, or use a kind of route for "+tried[0].Get("protocol").Str())
	case leavesNone(func(l *doc.Node) bool { return t.listenerAdmits(gateway, l, route.Namespace()) }):
		refusal := refuse(parent, "takes no routes from the namespace "+route.Namespace(), "NotAllowedByListeners",
			"set the listener's allowedRoutes.namespaces.from to All, or to Selector with labels that this namespace has")
		if t.isRendered(gateway) {
			// The listener is what is usually mended, and it is the user's own here.
			refusal[0] = gateway.Errorf(GatewayAPI, tried[0], "This listener takes no routes from the namespace %s, so it would refuse the %s as NotAllowedByListeners.",
				route.Namespace(), route.Blame()).WithFix(refusal[0].Fix).AsWarning()
		}
		return refusal
	case leavesNone(func(l *doc.Node) bool { return hostnamesMeet(l.Get("hostname").Str(), hostnames.Strs()) }):
		return refuse(hostnames, "listens here only for "+text.Some(textsOfItems(doc.List(tried...), "hostname")), "NoMatchingListenerHostname",
			"use a hostname that a listener covers, or add a listener for this one; a wildcard does not cover its bare domain")
	}
	return nil
}

// isSubstituted reports whether an agent fills in part of a value, as Flux does for ${NAME}.
func isSubstituted(n *doc.Node) bool { return strings.Contains(n.Str(), "${") }

func listenerCarries(listener *doc.Node, kind string) bool {
	if allowed := listener.Get("allowedRoutes", "kinds"); allowed.Len() > 0 {
		return allowed.Find("kind", kind) != nil
	}
	switch listener.Get("protocol").Str() {
	case "HTTP", "HTTPS":
		return kind == "HTTPRoute" || kind == "GRPCRoute"
	case "TLS":
		return kind == "TLSRoute" || kind == "TCPRoute"
	case "TCP":
		return kind == "TCPRoute"
	case "UDP":
		return kind == "UDPRoute"
	}
	return true
}

func (t *traffic) listenerAdmits(gateway *objects.Object, listener *doc.Node, namespace string) bool {
	allowed := listener.Get("allowedRoutes", "namespaces")
	switch cmp.Or(allowed.Get("from").Str(), "Same") {
	case "Same":
		return namespace == gateway.Namespace() || namespace == "" || gateway.Namespace() == ""
	case "Selector":
		return t.maySelectNamespace(allowed.Get("selector"), namespace)
	}
	return true
}

// checkGrants requires a ReferenceGrant for each backend or certificate in another namespace.
func (t *traffic) checkGrants(from *objects.Object) {
	for _, ref := range t.referencesOf(from) {
		to := ref.To
		if to.Namespace == from.Namespace() || to.Namespace == "" || from.Namespace() == "" || to.Group != "" || t.mayBeGranted(from, to) {
			continue
		}
		finding := from.Errorf(GatewayAPI, ref.At, "No ReferenceGrant lets this use the %s %s, so it would be refused as RefNotPermitted.", to.Kind, refs.DeclaredName(to))
		t.warn(finding.WithFixf("add a ReferenceGrant in the namespace %s, from {group: %s, kind: %s, namespace: %s} to {group: \"\", kind: %s}",
			to.Namespace, gatewayGroup, from.Kind(), from.Namespace(), to.Kind))
	}
}

func (t *traffic) mayBeGranted(from *objects.Object, to objects.ID) bool {
	for _, id := range t.all(objects.GroupKind{Group: gatewayGroup, Kind: "ReferenceGrant"}) {
		if id.Namespace != to.Namespace {
			continue
		}
		grant := t.get(id)
		if grant == nil {
			return true // The facts list it, but not what it says.
		}
		trusts := slices.ContainsFunc(grant.Get("spec", "from").Items(), func(n *doc.Node) bool {
			return n.Get("group").Str() == gatewayGroup && n.Get("kind").Str() == from.Kind() && n.Get("namespace").Str() == from.Namespace()
		})
		offers := slices.ContainsFunc(grant.Get("spec", "to").Items(), func(n *doc.Node) bool {
			return slices.Contains([]string{"", "core"}, n.Get("group").Str()) && n.Get("kind").Str() == to.Kind && cmp.Or(n.Get("name").Str(), to.Name) == to.Name
		})
		if trusts && offers {
			return true
		}
	}
	return false
}

// checkRouteRules restates the commonest refusals of the Gateway API's CRDs, which are seldom at hand.
func (t *traffic) checkRouteRules(route *objects.Object) {
	if t.crds[route.GroupKind()] != nil {
		return
	}
	for _, rule := range route.Get("spec", "rules").Items() {
		for _, backend := range rule.Get("backendRefs").Items() {
			if cmp.Or(backend.Get("kind").Str(), "Service") == "Service" && backend.Get("group").Str() == "" && backend.Get("port").Kind() != doc.IntKind && !backend.Any(isSubstituted) {
				t.reportOnce(route.Errorf(GatewayAPI, backend, "A Service needs a port number here, so the API server would refuse the route.").
					WithFix("set port to the number of the Service's port"))
			}
		}
		if redirect := rule.Get("filters").Find("type", "RequestRedirect"); redirect != nil {
			t.checkRedirect(route, rule, redirect)
		}
	}
}

func (t *traffic) checkRedirect(route *objects.Object, rule, filter *doc.Node) {
	if rule.Get("backendRefs").Len() > 0 {
		t.reportOnce(route.Errorf(GatewayAPI, filter, "A rule cannot both redirect and have backends, so the API server would refuse the route.").
			WithFix("move the redirect to a route of its own"))
		return
	}
	redirect := filter.Get("requestRedirect")
	if redirect.Get("scheme").Str() != "https" || redirect.Get("hostname").IsSet() || redirect.Get("path").IsSet() || rule.Holds("X-Forwarded-Proto") {
		return
	}
	for _, parent := range route.Get("spec", "parentRefs").Items() {
		gateway := t.get(parentID(route, parent))
		if gateway == nil {
			continue
		}
		secure := gateway.Get("spec", "listeners").Find("protocol", "HTTPS")
		if secure != nil && cmp.Or(parent.Get("sectionName"), secure.Get("name")).Equal(secure.Get("name")) && cmp.Or(parent.Get("port"), secure.Get("port")).Equal(secure.Get("port")) &&
			hostnamesMeet(secure.Get("hostname").Str(), route.Get("spec", "hostnames").Strs()) && route.Get("spec", "hostnames").Len() > 0 {
			t.warn(route.Errorf(GatewayAPI, parent, "This also attaches the redirect to the HTTPS listener %q, where it would send clients round in a loop.", secure.Get("name").Str()).
				WithFix("set sectionName to the HTTP listener's name"))
		}
	}
}
