package check

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

// checkCloudPaths follows the load balancers of AWS and Google, which take a final * only with pathType ImplementationSpecific, and need it then.
func (t *traffic) checkCloudPaths(ingress *objects.Object, controller *kinds.IngressController) {
	if annotationAt(ingress, controller.Prefix+"use-regex-path-match") == nil {
		t.checkLiteralPaths(ingress, controller)
	}
	paths := ingressPathsOf(ingress)
	for _, p := range paths {
		specific := p.pathType() == "ImplementationSpecific"
		hasRest := func(other ingressPath) bool { return other.host == p.host && other.path() == "/*" }
		switch {
		case !specific && strings.HasSuffix(p.path(), "/*"):
			t.warn(ingress.Errorf(IngressController, p.at.Get("path"), "The path %s has a wildcard, which %s refuses with pathType %s.", p.path(), controller.Title, p.pathType()).
				WithFix("remove the *, or use pathType: ImplementationSpecific"))
		case specific && p.at.Get("path").Str() == "/" && !slices.ContainsFunc(paths, hasRest) && !ingress.Get("spec", "defaultBackend").IsSet() && !p.at.Holds("use-annotation"):
			t.warn(ingress.Errorf(IngressController, p.at.Get("path"), "With this pathType, %s matches / alone, so every other path would get 404.", controller.Title).
				WithFix("use pathType: Prefix, or the path /*"))
		}
	}
}

func (t *traffic) checkALBIngress(ingress *objects.Object, alb *kinds.IngressController) {
	t.checkCloudPaths(ingress, alb)
	for _, backend := range t.backendsOf(ingress) {
		mode := cmp.Or(annotationAt(backend.service, alb.Prefix+"target-type"), annotationAt(ingress, alb.Prefix+"target-type")).Str()
		if serviceTypeOf(backend.service) == "ClusterIP" && cmp.Or(mode, t.defaultTargetType(alb)) == "instance" {
			t.warn(ingress.Errorf(IngressController, backend.At, "The load balancer's target type is instance, which needs a node port, but the %s is of type ClusterIP, so it would get no targets.",
				backend.service.Blame()).WithFixf("set the annotation %starget-type: ip, or make the Service a NodePort", alb.Prefix))
		}
	}
	for _, p := range ingressPathsOf(ingress) {
		service := p.at.Get("backend", "service")
		action := alb.Prefix + "actions." + service.Get("name").Str()
		if service.Get("port", "name").Str() == "use-annotation" && annotationAt(ingress, action) == nil {
			t.warn(ingress.Errorf(IngressController, service.Get("name"), "No annotation defines this action, so %s would not build the load balancer.", alb.Title).
				WithFix("add the annotation " + action))
		}
	}
	t.checkALBListeners(ingress, alb)
}

// defaultTargetType returns "" if a class's parameters may choose one.
func (t *traffic) defaultTargetType(alb *kinds.IngressController) string {
	if slices.ContainsFunc(t.ofKind("elbv2.k8s.aws", "IngressClassParams"), func(o *objects.Object) bool { return o.Get("spec", "targetType").IsSet() }) {
		return ""
	}
	stated, _ := t.controllerOption(t.podsOfController(alb), "defaulttargettype")
	return cmp.Or(stated, "instance")
}

func (t *traffic) checkALBListeners(ingress *objects.Object, alb *kinds.IngressController) {
	stated := annotationAt(ingress, alb.Prefix+"listen-ports")
	var listeners []map[string]int64
	if err := json.Unmarshal([]byte(stated.Str()), &listeners); err != nil && stated != nil {
		if json.Valid([]byte(stated.Str())) {
			t.warn(ingress.Errorf(IngressController, stated, "This is not a list of listeners, so %s would not build the load balancer.", alb.Title).
				WithFix(`write it as [{"HTTP": 80}, {"HTTPS": 443}]`))
		}
		return
	}
	// Another Ingress of a group may bring the listener, and a certificate brings one on 443.
	redirect := annotationAt(ingress, alb.Prefix+"ssl-redirect")
	port := portNumber(redirect.Text())
	if port == 0 || annotationAt(ingress, alb.Prefix+"group.name") != nil || stated == nil && annotationAt(ingress, alb.Prefix+"certificate-arn") != nil {
		return
	}
	if !slices.ContainsFunc(listeners, func(listener map[string]int64) bool { return listener["HTTPS"] == port }) {
		t.warn(ingress.Errorf(IngressController, redirect, "There is no HTTPS listener on port %d to redirect to, so %s would not build the load balancer.", port, alb.Title).
			WithFixf(`set the annotation %slisten-ports: '[{"HTTP": 80}, {"HTTPS": %d}]'`, alb.Prefix, port))
	}
}

func (t *traffic) checkGKEIngress(ingress *objects.Object, gce *kinds.IngressController) {
	t.checkCloudPaths(ingress, gce)
	for _, backend := range t.backendsOf(ingress) {
		t.checkEndpointGroup(backend)
		t.checkBackendConfigs(backend)
	}
	certificates := annotationAt(ingress, gce.Prefix+"managed-certificates")
	hosts := textsOfItems(ingress.Get("spec", "rules"), "host")
	for _, name := range commaList(certificates) {
		certificate := t.find("networking.gke.io", "ManagedCertificate", ingress.Namespace(), name)
		if certificate == nil {
			continue
		}
		domains := certificate.Get("spec", "domains")
		switch {
		case slices.ContainsFunc(domains.Strs(), func(domain string) bool { return strings.HasPrefix(domain, "*") }):
			t.warn(certificate.Errorf(IngressController, domains, "A ManagedCertificate cannot have a wildcard, so it would never be issued.").WithFix("list each host"))
		case len(hosts) > 0 && !slices.ContainsFunc(domains.Strs(), func(domain string) bool {
			return slices.ContainsFunc(hosts, func(host string) bool { return coversHost(host, domain) })
		}):
			t.warn(ingress.Errorf(IngressController, certificates, "The %s is for none of this Ingress's hosts, so clients would refuse it.", certificate.Blame()).
				WithFixf("add %s to its domains", hosts[0]))
		}
	}
}

// checkEndpointGroup finds a Service that Google's load balancer can reach neither by a node port nor by a network endpoint group.
func (t *traffic) checkEndpointGroup(b serviceBackend) {
	const key = "cloud.google.com/neg"
	var group struct{ Ingress bool }
	stated := annotationAt(b.service, key)
	if err := json.Unmarshal([]byte(stated.Str()), &group); err != nil && stated != nil || group.Ingress || serviceTypeOf(b.service) != "ClusterIP" {
		return
	}
	const fix = "give the Service the annotation " + key + `: '{"ingress": true}', or make it a NodePort`
	blamed := b.service
	at := cmp.Or(stated, b.service.Get("spec", "type"), b.service.Get("spec"))
	if !t.isRendered(blamed) {
		blamed = b.From
		at = b.At
	}
	t.warn(blamed.Errorf(IngressController, at, "The %s has neither a node port nor an endpoint group. Unless GKE adds the group, as it does on most VPC-native clusters, it would refuse the %s.",
		b.service.Blame(), b.From.Blame()).WithFix(fix))
}

func (t *traffic) checkBackendConfigs(b serviceBackend) {
	stated := cmp.Or(annotationAt(b.service, "cloud.google.com/backend-config"), annotationAt(b.service, "beta.cloud.google.com/backend-config"))
	var configs struct {
		Default string
		Ports   map[string]string
	}
	if json.Unmarshal([]byte(stated.Str()), &configs) != nil {
		return
	}
	for _, port := range slices.Sorted(maps.Keys(configs.Ports)) {
		if servicePortNamed(b.service, port) == nil {
			t.warn(b.service.Errorf(IngressController, stated, "The Service has no port %s, so its BackendConfig would not be used.", port).
				WithFix("use the name or number of the Service's own port"))
		}
	}
	name := cmp.Or(configs.Ports[b.port.Get("name").Str()], configs.Ports[b.port.Get("port").Text()], configs.Default)
	if name == "" {
		return
	}
	held, _ := t.requireForController(b.service, stated, providedID("cloud.google.com", "BackendConfig", b.service.Namespace(), name))
	if held.rendered == nil {
		return
	}
	checked := held.rendered.Get("spec", "healthCheck", "port")
	for _, endpoint := range t.endpointsOf(b.service, b.port) {
		if checked.Equal(b.port.Get("port")) && !checked.Equal(doc.Int(endpoint.number)) && endpoint.endpointAt(checked, "TCP").declared == nil {
			t.warn(held.rendered.Errorf(IngressController, checked, "This is the Service's port, but the health check goes straight to the pods or the nodes, so the backend would be unhealthy.").
				WithFixf("use the pods' port %d, or remove port", endpoint.number))
		}
	}
}
