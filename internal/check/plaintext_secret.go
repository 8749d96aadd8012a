package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/credential"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

var plaintextSecretRule = Rule{
	ID: findings.PlaintextSecret, run: plaintextSecret,
	Irreversible: true,
	Summary:      "A secret value would be published in plain text.",
}

// plaintextSecret finds a Secret's values, and likely credentials elsewhere. No finding holds the value.
func plaintextSecret(x *index) {
	for _, o := range slices.Concat(x.objects, x.shadowed) {
		kind := o.GroupKind()
		switch {
		case o.Get("sops", "mac").IsSet():
		case kind == objects.GroupKind{Kind: "Secret"}:
			plaintextValues(x, o)
		case kind == objects.GroupKind{Kind: "ConfigMap"}:
			reportCredentials(x, o, credentialsIn(o.Get("data")))
		case kind.Kind == "StorageClass":
			reportCredentials(x, o, credentialsIn(o.Get("parameters")))
		case kind.Kind == "SealedSecret":
			reportCredentials(x, o, credentialsIn(o.Get("spec", "template")))
		case strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io"):
			reportCredentials(x, o, credentialsIn(o.Root))
		case o.PodSpec() != nil:
			reportCredentials(x, o, credentialsInPod(o.PodSpec()))
		}
	}
}

func plaintextValues(x *index, secret *objects.Object) {
	var keys []string
	var first *doc.Node
	onlySettings := true
	for _, entry := range secret.SecretEntries() {
		if !slices.Contains(keys, entry.Key) && !x.isStandIn(secret, entry.In, entry.Key) {
			keys = append(keys, entry.Key)
			first = cmp.Or(first, entry.Value)
			onlySettings = onlySettings && entry.IsSetting
		}
	}
	if first == nil {
		return
	}
	finding := secret.Errorf(findings.PlaintextSecret, first,
		"This Secret holds a value for %s, which anyone who can read the manifests or their history could read. Base64 is not encryption.",
		strings.Join(keys, ", ")).
		WithFix("make it with an ExternalSecret or a SealedSecret, encrypt it with SOPS, or create it apart and list it under the cluster's existing")
	switch {
	case x.encrypted[secret.ID()] != nil:
		finding.Message = "SOPS encrypted this Secret, but not the value for " + strings.Join(keys, ", ") + ", which anyone who can read the manifests could read."
		finding.Fix = "take it out of the file, and add it with `sops edit`; encrypted_regex must match data and stringData"
	case onlySettings:
		finding = finding.AsWarning()
		finding.Message = "This Secret seems to hold only settings, in " + strings.Join(keys, ", ") + ". Anyone who can read the manifests could read them."
		finding.Fix = "waive this finding if nothing in it is secret; otherwise " + finding.Fix
	case secret.FromChart:
		finding.Fix = "set `secrets: \"existing\"` on the chart's source to keep it out of the tree, or point the chart at an existing Secret"
	}
	x.report(finding)
}

// A likelyCredential is a value that looks like a credential.
type likelyCredential struct {
	at   *doc.Node
	what string
	// byName says that only its name shows it, so that it may as well be the name of a Secret.
	byName bool
}

// A plaintextScan gathers likely credentials.
type plaintextScan struct{ found []likelyCredential }

func credentialsIn(n *doc.Node) []likelyCredential {
	return doc.Derive(n, topic("credentials"), func() []likelyCredential {
		var s plaintextScan
		s.walk("", n)
		return s.found
	})
}

func credentialsInPod(pod *doc.Node) []likelyCredential {
	return doc.Derive(pod, topic("credentials in containers"), func() []likelyCredential {
		var s plaintextScan
		for container := range objects.Containers(pod) {
			for _, field := range [...]string{"command", "args", "env", "lifecycle", "livenessProbe", "readinessProbe", "startupProbe"} {
				s.walk("", container.Get(field))
			}
		}
		return s.found
	})
}

// walk looks at n, whose name is its key, or the name or flag beside it.
func (s *plaintextScan) walk(name string, n *doc.Node) {
	for _, field := range n.Fields() {
		if field.Key == "value" {
			s.walk(n.Get("name").Str(), field.Value)
		} else if field.Key != "valueFrom" && field.Key != "openAPIV3Schema" && !namesSecretKey(n, field.Key) {
			s.walk(field.Key, field.Value)
		}
	}
	flag := ""
	for _, item := range n.Items() {
		if strings.HasPrefix(item.Str(), "-") {
			s.walk("", item)
			flag = item.Str()
		} else {
			s.walk(flag, item)
			flag = ""
		}
		if strings.ContainsAny(flag, "= ") {
			flag = "" // It has its value already.
		}
	}
	if n.Kind() == doc.StringKind {
		s.text(name, n)
	}
}

// namesSecretKey reports whether a field is the secretKey of an ExternalSecret or a PushSecret, which is the name of a key.
func namesSecretKey(holder *doc.Node, key string) bool {
	return key == "secretKey" && holder.Get("remoteRef").IsSet()
}

func (s *plaintextScan) text(name string, n *doc.Node) {
	if what := credential.In(n.Str()); what != "" {
		s.found = append(s.found, likelyCredential{at: n, what: what})
	} else if credential.Named(name, n.Str()) {
		s.found = append(s.found, likelyCredential{at: n, what: "a literal value for " + name, byName: true})
	}
}

func reportCredentials(x *index, o *objects.Object, found []likelyCredential) {
	for _, c := range found {
		if c.byName && x.find("", "Secret", o.Namespace(), c.at.Str()) != nil {
			continue
		}
		fix := "move it to a Secret, and refer to that"
		if o.PodSpec() != nil {
			fix = "move it to a Secret, and read it into a variable with valueFrom.secretKeyRef"
		}
		x.report(o.Errorf(findings.PlaintextSecret, c.at,
			"This holds %s, which looks like a credential. Anyone who can read the manifests or this %s could read it.", c.what, o.Kind()).WithFix(fix).AsWarning())
	}
}
