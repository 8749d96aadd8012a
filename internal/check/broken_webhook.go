package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/kube/rbac"
)

// BrokenWebhook names this rule.
const BrokenWebhook findings.Rule = "broken-webhook"

var brokenWebhookRule = Rule{
	ID: BrokenWebhook, run: brokenWebhook,
	Summary: "The API server would not trust a webhook, or a webhook blocks its own pods.",
}

// A callback is a Service that the API server calls: for a webhook, a conversion or an aggregated API.
type callback struct {
	*objects.Object
	// client holds the fields service and caBundle. webhook is nil unless it is for admission.
	client, webhook *doc.Node
	// servers are the workloads in sight behind the Service.
	servers []*workload
}

func (c callback) host() string {
	return c.client.Get("service", "name").Str() + "." + c.client.Get("service", "namespace").Str() + ".svc"
}

// brokenWebhook gives each object at most one finding of each sort: its webhooks usually share a server.
func brokenWebhook(x *index) {
	for _, o := range x.objects {
		var untrusted, blocked bool
		for _, c := range callbacksOf(x, o) {
			untrusted = untrusted || lacksCA(x, c) || wrongCertificate(x, c)
			blocked = blocked || blocksItself(x, c)
		}
	}
}

func callbacksOf(x *index, o *objects.Object) (all []callback) {
	add := func(client, webhook *doc.Node) {
		named := client.Get("service")
		if !named.IsSet() || x.unreadable[o] {
			return
		}
		c := callback{Object: o, client: client, webhook: webhook}
		if service := x.find("", "Service", named.Get("namespace").Str(), named.Get("name").Str()); service != nil {
			c.servers = x.podsBehind(service)
		}
		all = append(all, c)
	}
	switch o.GroupKind().Group {
	case admissionGroup:
		for _, webhook := range o.Get("webhooks").Items() {
			add(webhook.Get("clientConfig"), webhook)
		}
	case apiServiceGroup:
		if !o.Get("spec", "insecureSkipTLSVerify").IsTrue() {
			add(o.Get("spec"), nil)
		}
	case crdGroup:
		if o.Get("spec", "versions").Len() > 1 {
			add(o.Get("spec", "conversion", "webhook", "clientConfig"), nil)
		}
	}
	return all
}

func lacksCA(x *index, c callback) (reported bool) {
	if len(c.servers) == 0 || len(certificatesIn(decodeBase64(c.client.Get("caBundle").Str()))) > 0 || asksForCA(c.Object) || mayBePatched(x, c.Object) {
		return false
	}
	x.report(c.Errorf(BrokenWebhook, cmp.Or(c.client.Get("caBundle"), c.client.Get("service")),
		"There is no certificate in caBundle, and nothing in sight would put one there, so calls to %s would fail with \"certificate signed by unknown authority\".", c.host()).
		WithFix("set caBundle to the CA of the server's certificate, or annotate this object with cert-manager.io/inject-ca-from: NAMESPACE/CERTIFICATE").AsWarning())
	return true
}

// asksForCA recognises the annotations and labels of cert-manager, OpenShift and injectors like them.
func asksForCA(o *objects.Object) bool {
	return slices.ContainsFunc(slices.Concat(o.Get("metadata", "annotations").Keys(), o.Get("metadata", "labels").Keys()), func(key string) bool {
		return strings.Contains(key, "inject")
	})
}

// mayBePatched reports whether a pod in sight may write a CA into o.
func mayBePatched(x *index, o *objects.Object) bool {
	return slices.ContainsFunc(x.allWorkloads(), func(w *workload) bool {
		return slices.ContainsFunc([]string{"patch", "update"}, func(verb string) bool {
			request := rbac.Request{Verb: verb, Group: o.GroupKind().Group, Resource: kinds.Plural(o.Kind()), Name: o.Name()}
			return x.rbac().Allows(w.account(), request) != rbac.No
		})
	})
}

// blocksItself finds a webhook that must answer before any pod that could answer is created.
func blocksItself(x *index, c callback) (reported bool) {
	if !c.failsClosed() || !slices.ContainsFunc(c.webhook.Get("rules").Items(), matchesNewPods) {
		return false
	}
	for _, w := range c.servers {
		matches, known := x.matchNamespace(c.webhook.Get("namespaceSelector"), w.Namespace())
		if !matches || !known || !objects.LabelSelector(c.webhook.Get("objectSelector")).Matches(w.labels) {
			return false
		}
	}
	server := c.servers[0]
	x.report(c.Errorf(BrokenWebhook, c.webhook.Get("rules"),
		"This webhook must approve the pods of the %s, which serve it. Whenever none of them runs, none could be created, nor could any other pod that it matches.", server.Blame()).
		WithFixf("add {key: %s, operator: NotIn, values: [%s]} to namespaceSelector.matchExpressions, or exclude the pods with an objectSelector", namespaceNameLabel, server.Namespace()).AsWarning())
	return true
}

func matchesNewPods(rule *doc.Node) bool {
	resources := rule.Get("resources").Strs()
	return rbac.Covers(rule.Get("operations").Strs(), "CREATE") && rbac.Covers(rule.Get("apiGroups").Strs(), "") && rbac.Covers(rule.Get("apiVersions").Strs(), "v1") &&
		(rbac.Covers(resources, "pods") || slices.Contains(resources, "*/*")) && rule.Get("scope").Str() != "Cluster"
}

// failsClosed reports whether every request that a webhook matches needs an answer from its servers in sight.
func (c callback) failsClosed() bool {
	return len(c.servers) > 0 && c.webhook.Get("failurePolicy").Str() != "Ignore" && c.webhook.Get("matchConditions").Len() == 0
}
