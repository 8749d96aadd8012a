package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// Certificate names this rule.
const Certificate findings.Rule = "certificate"

var certificateRule = Rule{
	ID: Certificate, run: certificates,
	Summary: "cert-manager would not issue a certificate.",
}

// A certificateOrder is a Certificate, or the part of an Ingress from which cert-manager makes one.
type certificateOrder struct {
	from   *objects.Object
	secret *doc.Node
	names  []*doc.Node
	// issuer is nil if it is not in sight.
	issuer *objects.Object
}

func certificates(x *index) {
	var orders []certificateOrder
	for _, o := range x.ofKind(certManagerGroup, "Certificate") {
		orders = append(orders, certificateOrder{o, o.Get("spec", "secretName"), o.Get("spec", "dnsNames").Items(), x.issuerOf(o)})
	}
	for _, o := range x.ofKind(networkingGroup, "Ingress") {
		orders = append(orders, ingressOrders(x, o)...)
	}
	first := map[objects.ID]certificateOrder{}
	for _, order := range orders {
		unsolvableNames(x, order)
		secret := providedID("", "Secret", order.from.Namespace(), order.secret.Str())
		if earlier, taken := first[secret]; taken {
			sharedSecret(x, earlier, order)
		} else if secret.Name != "" {
			first[secret] = order
		}
	}
	for _, issuer := range slices.Concat(x.ofKind(certManagerGroup, "Issuer"), x.ofKind(certManagerGroup, "ClusterIssuer")) {
		unusableIssuer(x, issuer, first)
	}
}

// issuerOf returns the issuer that o names, or nil.
func (x *index) issuerOf(o *objects.Object) *objects.Object {
	for _, ref := range x.referencesOf(o) {
		if ref.To.Group == certManagerGroup {
			return x.get(ref.To)
		}
	}
	return nil
}

// ingressOrders also reports an annotation that asks for nothing.
func ingressOrders(x *index, o *objects.Object) (orders []certificateOrder) {
	annotations := o.Get("metadata", "annotations")
	namespaced := annotations.Get("cert-manager.io/issuer")
	clusterWide := annotations.Get("cert-manager.io/cluster-issuer")
	if namespaced == nil && clusterWide == nil {
		return nil
	}
	if namespaced != nil && clusterWide != nil {
		x.report(o.Errorf(Certificate, namespaced, "This names both an issuer and a cluster issuer, so cert-manager would report BadConfig and issue nothing.").
			WithFix("remove one of the two annotations").AsWarning())
		return nil
	}
	for _, tls := range o.Get("spec", "tls").Items() {
		if tls.Get("secretName").Str() != "" && tls.Get("hosts").Len() > 0 {
			orders = append(orders, certificateOrder{o, tls.Get("secretName"), tls.Get("hosts").Items(), x.issuerOf(o)})
		}
	}
	if orders == nil {
		x.report(o.Errorf(Certificate, cmp.Or(namespaced, clusterWide), "No entry of spec.tls has both hosts and a secretName, so cert-manager would issue nothing for this Ingress.").
			WithFix("add an entry to spec.tls with the hosts and a secretName, or remove the annotation").AsWarning())
	}
	return orders
}

// sharedSecret allows for an Ingress's Certificate being named after its Secret: cert-manager makes none if that name is taken.
func sharedSecret(x *index, earlier, later certificateOrder) {
	if later.from.Kind() == "Ingress" && (earlier.from.Kind() == "Ingress" || earlier.from.Name() == later.secret.Str()) {
		for _, host := range later.names {
			if !slices.ContainsFunc(earlier.names, func(name *doc.Node) bool { return coversHost(name.Str(), host.Str()) }) {
				x.report(later.from.Errorf(Certificate, later.secret, "The %s fills this Secret first, with a certificate that lacks the host %s.", earlier.from.Blame(), host.Str()).
					WithFix("use a secretName of its own").AsWarning())
				return
			}
		}
		return
	}
	x.report(later.from.Errorf(Certificate, later.secret, "The %s also writes the Secret %s, so only one of the two certificates would be issued.", earlier.from.Blame(), later.secret.Str()).
		WithFix("give each its own secretName, or ask for the certificate only once").AsWarning())
}

func unsolvableNames(x *index, order certificateOrder) {
	if order.issuer == nil || !order.issuer.Get("spec", "acme").IsSet() {
		return
	}
	for _, at := range order.names {
		name := at.Str()
		solvers := slices.DeleteFunc(slices.Clone(order.issuer.Get("spec", "acme", "solvers").Items()), func(solver *doc.Node) bool { return !solverSelects(solver, name) })
		var finding findings.Finding
		switch {
		case isLetsEncrypt(order.issuer) && isPrivateName(name):
			finding = order.from.Errorf(Certificate, at, "Let's Encrypt issues only for public names, so it would reject the order for %s.", name).
				WithFix("remove the name, or use a CA or self-signed issuer")
		case len(solvers) == 0:
			finding = order.from.Errorf(Certificate, at, "No solver of the %s selects %s, so the order would stay pending.", order.issuer.Blame(), name).
				WithFix("add a solver for the name to the issuer, or widen a solver's selector")
		case strings.HasPrefix(name, "*.") && !slices.ContainsFunc(solvers, func(solver *doc.Node) bool { return solver.Get("dns01").IsSet() }):
			finding = order.from.Errorf(Certificate, at, "A wildcard can be proved only by DNS-01, and the %s has no such solver for %s, so the order would stay pending.", order.issuer.Blame(), name).
				WithFix("give the issuer a dns01 solver, or list each host by name")
		default:
			continue
		}
		// A private ACME server may ask for no proof, and an Ingress may be served with another certificate.
		x.report(finding.AsWarningIf(!isLetsEncrypt(order.issuer) || order.from.Kind() == "Ingress"))
		return
	}
}

// solverSelects reports whether a solver's selector may take a name. It does not look at labels.
func solverSelects(solver *doc.Node, name string) bool {
	names := solver.Get("selector", "dnsNames").Strs()
	zones := solver.Get("selector", "dnsZones").Strs()
	inZone := func(zone string) bool {
		return strings.HasSuffix("."+strings.ToLower(name), "."+strings.ToLower(strings.Trim(zone, ".")))
	}
	// What an agent fills in may come to anything.
	if strings.Contains(name, "${") || solver.Get("selector").Any(isSubstituted) {
		return true
	}
	return len(names)+len(zones) == 0 || slices.Contains(names, name) || slices.ContainsFunc(zones, inZone)
}

func isLetsEncrypt(issuer *objects.Object) bool {
	return strings.Contains(issuer.Get("spec", "acme", "server").Str(), ".api.letsencrypt.org/")
}

func isPrivateName(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return !strings.Contains(name, "$") && (dot < 0 || slices.Contains([]string{"internal", "lan", "local", "localhost", "svc"}, name[dot+1:]))
}

// unusableIssuer takes the orders by the Secrets that they write.
func unusableIssuer(x *index, issuer *objects.Object, orders map[objects.ID]certificateOrder) {
	email := issuer.Get("spec", "acme", "email")
	_, domain, _ := strings.Cut(email.Str(), "@")
	if isLetsEncrypt(issuer) && slices.Contains([]string{"example.com", "example.net", "example.org"}, domain) {
		x.report(issuer.Errorf(Certificate, email, "Let's Encrypt refuses a contact at %s, so the issuer would not become ready.", domain).
			WithFix("use an address of your own, or leave email out").AsWarning())
	}
	name := issuer.Get("spec", "ca", "secretName").Str()
	if name == "" {
		return
	}
	namespace := issuer.Namespace()
	if issuer.Kind() == "ClusterIssuer" {
		namespace = cmp.Or(x.clusterResourceNamespace(), "cert-manager")
	}
	order, found := orders[providedID("", "Secret", namespace, name)]
	switch {
	case !found:
	case order.issuer == issuer:
		x.report(order.from.Errorf(Certificate, order.from.Get("spec", "issuerRef"), "The %s signs with the Secret that this asks it for, so each would wait for the other.", issuer.Blame()).
			WithFix("have a self-signed issuer sign the CA's certificate").AsWarning())
	case !order.from.Get("spec", "isCA").IsTrue():
		x.report(order.from.Errorf(Certificate, order.secret, "The %s signs with this certificate, which is not a CA, so it would not become ready.", issuer.Blame()).
			WithFix("set spec.isCA: true").AsWarning())
	}
}
