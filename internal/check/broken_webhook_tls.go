package check

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/refs"
	"sluice.dev/sluice/internal/text"
)

// A servingCertificate is one that a callback's server may present.
type servingCertificate struct {
	// holder is a Certificate, a Secret, or the object with the caBundle.
	holder *objects.Object
	names  []string
	// chain starts with the certificate itself. It is nil for one that is yet to be issued.
	chain []*x509.Certificate
}

// wrongCertificate never looks at dates: a render does not depend on the clock.
func wrongCertificate(x *index, c callback) (reported bool) {
	bundle := certificatesIn(decodeBase64(c.client.Get("caBundle").Str()))
	mounted := mountedCertificates(x, c.servers)
	if len(mounted) == 0 && len(bundle) == 1 && len(bundle[0].DNSNames) > 0 && !bundle[0].IsCA {
		mounted = []servingCertificate{{c.Object, bundle[0].DNSNames, bundle}} // Such a bundle can vouch only for itself.
	}
	fitting := slices.DeleteFunc(slices.Clone(mounted), func(served servingCertificate) bool {
		return !slices.ContainsFunc(served.names, func(name string) bool { return coversHost(name, c.host()) })
	})
	if len(fitting) > 0 {
		return untrustedCertificate(x, c, fitting, bundle)
	}
	for _, served := range mounted {
		injected := c.Get("metadata", "annotations", "cert-manager.io/inject-ca-from").Str() == served.holder.Namespace()+"/"+served.holder.Name()
		// A server that writes its own CA makes its own certificate, so one that it mounts is for something else.
		if injected || served.isSignedBy(bundle) || !mayBePatched(x, c.Object) && slices.ContainsFunc(served.names, isServiceName) {
			names := "no DNS name"
			if len(served.names) > 0 {
				names = "only " + text.Some(served.names)
			}
			x.report(c.Errorf(BrokenWebhook, c.client.Get("service"), "The API server calls this Service as %s, but the certificate of the %s has %s, so every call would fail with an x509 error.", c.host(), served.holder.Blame(), names).
				WithFixf("issue the certificate with the DNS name %s", c.host()).AsWarning())
			return true
		}
	}
	return false
}

func untrustedCertificate(x *index, c callback, fitting []servingCertificate, bundle []*x509.Certificate) (reported bool) {
	mayBeTrusted := func(served servingCertificate) bool { return served.chain == nil || served.isSignedBy(bundle) }
	if len(bundle) == 0 || slices.ContainsFunc(fitting, mayBeTrusted) || asksForCA(c.Object) || mayBePatched(x, c.Object) {
		return false
	}
	x.report(c.Errorf(BrokenWebhook, c.client.Get("caBundle"), "This CA did not sign the certificate of the %s, so every call would fail with \"certificate signed by unknown authority\".", fitting[0].holder.Blame()).
		WithFix("take caBundle and the certificate from one CA; in a chart, call genCA once for both").AsWarning())
	return true
}

func (s servingCertificate) isSignedBy(bundle []*x509.Certificate) bool {
	return slices.ContainsFunc(s.chain, func(link *x509.Certificate) bool {
		return slices.ContainsFunc(bundle, func(ca *x509.Certificate) bool {
			return link.Equal(ca) || ca.CheckSignature(link.SignatureAlgorithm, link.RawTBSCertificate, link.Signature) == nil
		})
	})
}

func isServiceName(name string) bool { return strings.Contains(name+".", ".svc.") }

// mountedCertificates returns the certificates, other than CAs, in the Secrets that workloads mount.
func mountedCertificates(x *index, servers []*workload) (found []servingCertificate) {
	for _, w := range servers {
		for _, ref := range x.referencesOf(w.Object) {
			if ref.Part != refs.Volume || ref.To.Kind != "Secret" || ref.Unused {
				continue
			}
			held, _ := x.provided().provide(ref.To)
			if held.maker != nil && held.maker.Is(certManagerGroup, "Certificate") {
				if names := held.maker.Get("spec", "dnsNames").Strs(); len(names) > 0 || !held.maker.Get("spec", "isCA").IsTrue() {
					found = append(found, servingCertificate{holder: held.maker, names: names})
				}
				continue
			}
			for _, key := range held.keys() {
				content, holder, _ := held.text(key)
				if chain := certificatesIn([]byte(content)); len(chain) > 0 && (!chain[0].IsCA || len(chain[0].DNSNames) > 0 || key == "tls.crt") {
					found = append(found, servingCertificate{holder, chain[0].DNSNames, chain})
				}
			}
		}
	}
	return found
}

// certificatesIn returns those of a PEM file's certificates that can be read.
func certificatesIn(file []byte) (found []*x509.Certificate) {
	for block, rest := pem.Decode(file); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			found = append(found, certificate)
		}
	}
	return found
}
