package check

import (
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
	"sluice.dev/sluice/internal/text"
)

// ServiceAddress names this rule.
const ServiceAddress findings.Rule = "service-address"

var serviceAddressRule = Rule{
	ID: ServiceAddress, run: serviceAddress,
	Summary: "An address in a pod's settings leads to no Service, or to a port that it lacks.",
}

// serviceAddress gives only warnings, since a program may never use a setting.
func serviceAddress(x *index) {
	t := x.traffic()
	if len(t.servicesIn) == 0 {
		return
	}
	for _, w := range x.workloads {
		for _, address := range t.addressesOf(w) {
			t.checkAddress(w, address)
		}
		t.checkServiceLinks(w)
	}
}

func (t *traffic) checkAddress(w *workload, address podAddress) {
	if isLoopback(address.host) {
		t.checkLocalAddress(w, address)
		return
	}
	name, inCluster := t.serviceNameOf(address.host, w.Namespace())
	if !inCluster {
		t.checkClusterDomain(w, address)
		return
	}
	held, provided := t.provide(providedID("", "Service", name.namespace, name.name))
	switch {
	case w.pod.Get("hostAliases").Holds(address.host) || w.pod.Get("hostname").Str() == address.host:
	case !provided:
		t.checkMissingService(w, address, name)
	case held.rendered == nil || serviceTypeOf(held.rendered) == "ExternalName":
	case name.pod != "":
		t.checkPodName(address, name, held.rendered)
	case !isHeadless(held.rendered):
		t.checkDialledPort(address, held.rendered)
	}
}

func (t *traffic) checkDialledPort(address podAddress, service *objects.Object) {
	number := address.dialledPort()
	ports := service.Get("spec", "ports")
	if number == 0 || ports.Len() == 0 || servicePortNamed(service, strconv.FormatInt(number, 10)) != nil {
		return
	}
	fix := "use port " + strings.Join(textsOfItems(ports, "port"), " or ") + ", or add that port to the Service"
	for _, port := range ports.Items() {
		if slices.ContainsFunc(t.endpointsOf(service, port), func(e podEndpoint) bool { return e.number == number }) {
			fix = "use the Service's port " + port.Get("port").Text() + ", and not the pods' own"
		}
	}
	t.warn(address.portSetting.holder.Errorf(ServiceAddress, address.portSetting.at,
		"This leads to port %d of the %s, which has no such port, so connections would time out or be refused.", number, service.Blame()).WithFix(fix))
}

// checkMissingService speaks of a short name only if it is a near miss, since that may be no host at all.
func (t *traffic) checkMissingService(w *workload, address podAddress, name serviceName) {
	id := providedID("", "Service", name.namespace, name.name)
	if maker, _ := t.runtimeMaker(reference{from: w.Object, to: id}); maker != nil || t.required(id, "") || len(t.ofKind(istioGroup, "ServiceEntry")) > 0 {
		return
	}
	if !name.qualified && address.source == fromFile && address.port == 0 {
		return
	}
	finding := address.holder.Errorf(ServiceAddress, address.at, "No Service answers to %s, so the pods could not resolve it.", address.host)
	if meant := t.meantService(w, address, name); meant != nil {
		host := meant.Name()
		if meant.Namespace() != w.Namespace() || name.qualified {
			host += "." + meant.Namespace() + ".svc"
		}
		if name.pod != "" {
			host = name.pod + "." + host
		}
		t.warn(finding.WithFixf("did you mean %s? If not, declare %s", host, declaration(id)))
		return
	}
	makesServices := len(t.allowedTo(rbac.Request{Verb: "create", Resource: "services", Namespace: name.namespace})) > 0
	// A script may test for the host, and a proxy looks up one in a variable only when a request needs it.
	isOptional := address.source == fromScript || address.source == fromFile && strings.Contains(address.value, "$")
	if name.qualified && name.namespace == w.Namespace() && !makesServices && !isOptional {
		t.warn(finding.WithFix("render the Service, or declare " + declaration(id)))
	}
}

// meantService returns the Service of that name elsewhere, or one of a near name that has the port.
func (t *traffic) meantService(w *workload, address podAddress, name serviceName) *objects.Object {
	all := t.ofKind("", "Service")
	// A namespace that is not in sight may well have a Service of the same name.
	elsewhere := name.qualified && name.namespace != "default" && t.servicesIn[name.namespace] == nil && t.find("", "Namespace", "", name.namespace) == nil
	var near *objects.Object
	for _, service := range all[:min(len(all), maxNearMissCandidates)] {
		if service.Name() == name.name && service.Namespace() != "" && (!elsewhere || service.Namespace() == w.Namespace()) && name.namespace != "" {
			return service
		}
		hasPort := address.port == 0 || servicePortNamed(service, strconv.FormatInt(address.port, 10)) != nil
		if service.Namespace() != name.namespace || !hasPort || near != nil && isHeadless(service) {
			continue
		}
		pods := t.podsBehind(service)
		if slices.Contains(pods, w) && !name.qualified {
			continue // A pod seldom dials itself, and an exporter is named after what it dials.
		}
		if nearName(name.name, []string{service.Name()}) != "" || isSameComponent(name.name, service.Name()) || slices.ContainsFunc(pods, func(behind *workload) bool { return behind.Name() == name.name }) {
			near = service
		}
	}
	return near
}

// isSameComponent reports whether two names of the form RELEASE-COMPONENT differ only in the release.
func isSameComponent(a, b string) bool {
	dash := strings.LastIndexByte(a, '-')
	return dash > 0 && strings.HasSuffix(b, a[dash:])
}

// checkClusterDomain finds a name under cluster.local that lacks its namespace or its svc.
func (t *traffic) checkClusterDomain(w *workload, address podAddress) {
	rest, inDomain := strings.CutSuffix(address.host, ".cluster.local")
	name, namespace, _ := strings.Cut(rest, ".")
	if namespace == "svc" || namespace == "" {
		namespace = w.Namespace()
	}
	if inDomain && namespace != "" && t.find("", "Service", namespace, name) != nil {
		t.warn(address.holder.Errorf(ServiceAddress, address.at, "The cluster's DNS has no name of the form %s, so it would not resolve.", address.host).
			WithFixf("use %s.%s.svc.cluster.local", name, namespace))
	}
}

// checkPodName follows the name of one pod of a StatefulSet.
func (t *traffic) checkPodName(address podAddress, name serviceName, service *objects.Object) {
	dash := strings.LastIndexByte(name.pod, '-')
	ordinal, err := strconv.ParseInt(name.pod[dash+1:], 10, 64)
	if dash < 0 || err != nil {
		return
	}
	set := t.find("apps", "StatefulSet", name.namespace, name.pod[:dash])
	if set == nil {
		return
	}
	governing := set.Get("spec", "serviceName").Str()
	replicas := set.Get("spec", "replicas").IntOr(0)
	switch {
	case governing != service.Name():
		t.warn(address.holder.Errorf(ServiceAddress, address.at, "The pods of the %s get names only under its serviceName, so %s would not resolve.", set.Blame(), address.host).
			WithFixf("use the same headless Service here and in the StatefulSet's serviceName, which is %q", governing))
	case replicas > 0 && ordinal >= replicas+set.Get("spec", "ordinals", "start").IntOr(0) && address.source != fromScript:
		t.warn(address.holder.Errorf(ServiceAddress, address.at, "The %s has %s, so %s would not resolve.", set.Blame(), text.Count(int(replicas), "replica"), address.host).
			WithFix("name only the pods that exist, or raise replicas"))
	}
}

// checkLocalAddress finds a setting left at localhost, while what it names runs in other pods.
func (t *traffic) checkLocalAddress(w *workload, address podAddress) {
	// A web address on localhost is often the one that a browser is to use.
	if address.port == 0 || address.source != fromVariable || strings.HasPrefix(address.scheme, "http") || strings.HasPrefix(address.scheme, "ws") ||
		!w.runsOneContainer() || w.pod.Get("hostNetwork").IsTrue() || w.endpointAt(doc.Int(address.port), "TCP").declared != nil {
		return
	}
	for _, service := range t.servicesIn[w.Namespace()] {
		pods := t.podsBehind(service)
		if servicePortNamed(service, strconv.FormatInt(address.port, 10)) != nil && len(pods) > 0 && !slices.Contains(pods, w) {
			t.warn(address.holder.Errorf(ServiceAddress, address.at,
				"%s is the pod itself, where nothing declares port %d, so connections would be refused.", address.host, address.port).
				WithFixf("use %s, the Service that has that port", service.Name()))
			return
		}
	}
}
