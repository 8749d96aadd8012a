package check_test

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
)

// sharedNodes makes equal values at one place the same node, in any input, as they are in a fleet.
type sharedNodes map[string]*doc.Node

// changeNoFinding checks an input and seeded variations of it, once with shared nodes and once with nodes that nothing has seen.
func (s sharedNodes) changeNoFinding(t *testing.T, checker *check.Checker, input check.Input) {
	t.Helper()
	seed := fnv.New64()
	_, err := seed.Write([]byte(t.Name()))
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	for _, variant := range []check.Input{varied(input, random), input, varied(input, random)} {
		want := checker.Check(sharedNodes{}.input(variant)).Findings
		assert.ElementsMatch(t, want, checker.Check(s.input(variant)).Findings)
	}
	want := checker.Check(sharedNodes{}.input(twice(input))).Findings
	assert.ElementsMatch(t, want, checker.Check(twice(sharedNodes{}.input(input))).Findings, "with each object used twice")
}

// twice adds each object again, with the same nodes, as a second use of its chart in another namespace does.
func twice(input check.Input) check.Input {
	all := slices.Clone(input.Objects)
	for _, o := range input.Objects {
		o = o.Clone()
		o.Bundle = "second"
		if !o.GroupKind().IsClusterScoped() {
			o.Root = o.Root.SetString("second", "metadata", "namespace")
		}
		all = append(all, o)
	}
	input.Objects = all
	return input
}

// varied returns an input for another cluster, with another namespace, bundle and metadata, and perhaps an object less.
func varied(input check.Input, random *rand.Rand) check.Input {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	facts := *input.Cluster
	facts.Kubernetes = pick("1.29", "1.34", "1.36")
	facts.KubeletDir = pick(facts.KubeletDir, "/var/data/kubelet")

	input.Cluster = &facts
	namespace := pick("", "elsewhere")
	bundle := pick("", "shop")
	dropped := random.IntN(2*len(input.Objects) + 1)
	var all []*objects.Object
	for i, o := range input.Objects {
		o = o.Clone()
		o.Bundle = bundle
		o.Root = o.Root.SetString(pick("a", "b"), "metadata", "labels", "environment")
		if namespace != "" && !o.GroupKind().IsClusterScoped() {
			o.Root = o.Root.SetString(namespace, "metadata", "namespace")
		}
		if random.IntN(4) == 0 {
			o.Root = o.Root.Without("metadata", "annotations")
		}
		if i != dropped {
			all = append(all, o)
		}
	}
	input.Objects = all
	return input
}

func (s sharedNodes) input(input check.Input) check.Input {
	input.Objects = s.objects("rendered", input.Objects)
	input.Baseline = s.objects("rendered", input.Baseline)
	input.ClusterObjects = s.objects("cluster", input.ClusterObjects)
	return input
}

// objects gives no two of all a node in common, but one may share with an object of another kind in another input.
func (s sharedNodes) objects(place string, all []*objects.Object) (shared []*objects.Object) {
	count := map[string]int{}
	for _, o := range all {
		sort := "configuration"
		if o.RunsPods() {
			sort = "workload"
		} else if o.Get("data") == nil {
			sort = o.Kind()
		}
		count[sort]++
		o = o.Clone()
		o.Root = s.node(fmt.Sprint(place, sort, count[sort]), o.Root)
		o.Settle()
		shared = append(shared, o)
	}
	return shared
}

// node drops positions, in which equal values differ.
func (s sharedNodes) node(place string, n *doc.Node) *doc.Node {
	key := place + "\n" + string(n.AppendKey(nil))
	if s[key] != nil {
		return s[key]
	}
	s[key] = n.At(doc.Pos{})
	switch n.Kind() {
	case doc.MapKind:
		var fields []doc.Field
		for _, field := range n.Fields() {
			fields = append(fields, doc.F(field.Key, s.node(place+"/"+field.Key, field.Value)))
		}
		s[key] = doc.Map(fields...)
	case doc.ListKind:
		var items []*doc.Node
		for i, item := range n.Items() {
			items = append(items, s.node(fmt.Sprint(place, "/", i), item))
		}
		s[key] = doc.List(items...)
	default:
	}
	return s[key]
}

// TestSharedNodeIsJudgedByItsSurroundings has a pair for each thing outside a node that a remembered result depends on.
func TestSharedNodeIsJudgedByItsSurroundings(t *testing.T) {
	app := func(pod, container string) string { return variantApp("web", "", pod, container) }
	named := func(manifests, metadata string) string {
		return edited(manifests, "metadata: {name: web}", "metadata: {"+metadata+"}")
	}
	config := func(data string) string {
		return "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {" + data + "}}"
	}
	pair := func(a, b string) [2]scenario { return [2]scenario{finds(a), finds(b)} }
	replacing := func(manifests, old, replacement string) [2]scenario {
		return pair(manifests, edited(manifests, old, replacement))
	}
	on := func(manifests, a, b string) [2]scenario {
		return [2]scenario{finds(manifests).given(a), finds(manifests).given(b)}
	}

	const (
		old, recent = `kubernetes: "1.29"`, `kubernetes: "1.34"`
		service     = `{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}, spec: {ports: [{port: 80}]}}`
		volume      = `volumes: [{name: v, configMap: {name: shop}}]`
		mount       = `volumeMounts: [{name: v, mountPath: /etc/shop}]`
		address     = `URL: "http://db.shop.svc:81"`
		crd         = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com}, spec: {group: example.com, scope: Cluster,
 names: {plural: things, kind: Thing}, versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
 schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, default: 1}}}}}]}}`
		thing  = `{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, size: 2, status: {}}`
		writer = `env: [{name: LOG_DIR, value: /log}], securityContext: {readOnlyRootFilesystem: true}`
	)
	statefulSet := edited(app(`volumes: [{name: v, secret: {secretName: gone}}]`, mount), "Deployment", "StatefulSet")
	claimed := func(name string) string {
		return edited(statefulSet, "spec: {selector", "spec: {volumeClaimTemplates: [{metadata: {name: "+name+"}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}], selector")
	}
	ownNamespace := app("", `env: [{name: NS, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}, {name: URL, value: "http://db.$(NS).svc:81"}]`)
	for name, scenarios := range map[string][2]scenario{
		"the schema's minor":      on(app("resources: {limits: {cpu: 1}}", ""), recent, old),
		"the schema's kind":       replacing(variantApp("web", "replicas: 2", "", ""), "Deployment", "DaemonSet"),
		"the minor, for values":   on(app("", `env: [{name: "1 a", value: b}]`), recent, old),
		"the kind, for values":    replacing(edited(app("hostname: A_", ""), "Deployment", "StatefulSet"), "StatefulSet", "Deployment"),
		"the name, for values":    replacing(edited(app("", ""), "Deployment", "StatefulSet"), "{name: web}", "{name: "+strings.Repeat("w", 60)+"}"),
		"an image trigger":        replacing(named(edited(app("", ""), `"shop:1"`, `" "`), "name: web, annotations: {image.openshift.io/triggers: '[]'}"), "image.openshift.io/triggers", "note"),
		"a Namespace's labels":    replacing(`{apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {pod-security.kubernetes.io/enforce: baseline}}, spec: {finalizers: [kubernetes]}}`, "baseline", "base"),
		"a claim template":        pair(claimed("v"), claimed("other")),
		"the Pod Security level":  on(app("", ""), "podSecurity: baseline", "podSecurity: restricted"),
		"the kubelet's folder":    on(app("volumes: [{name: v, hostPath: {path: /var/lib/kubelet/pods}}]", mount), "", "kubeletDir: /var/data/kubelet"),
		"a reference's namespace": pair(join(config("a: b"), app(volume, mount)), join(edited(config("a: b"), "name: shop", "name: shop, namespace: a"), named(app(volume, mount), "name: web, namespace: b"))),
		"a variable's namespace":  pair(join(service, named(ownNamespace, "name: web, namespace: other")), join(service, named(ownNamespace, "name: web, namespace: shop"))),
		"a prefix of envFrom":     replacing(join(service, config(address), app("", "envFrom: [{prefix: ALLOW_, configMapRef: {name: shop}}]")), "ALLOW_", "DB_"),
		"a replaced variable":     replacing(join(service, config(address), app("", "envFrom: [{configMapRef: {name: shop}}], env: [{name: URL, value: none}]")), "name: URL", "name: MODE"),
		"a volume's items":        replacing(join(service, config("a: b, "+address), app(`volumes: [{name: v, configMap: {name: shop, items: [{key: a, path: f}]}}]`, mount)), "key: a", "key: URL"),
		"a mount's subPath":       replacing(join(service, config("a: b, "+address), app(volume, `volumeMounts: [{name: v, mountPath: /etc/f, subPath: a}]`)), "subPath: a", "subPath: URL"),
		"a path in a ConfigMap":   replacing(join(config("TLS_CERT: none"), app("", "envFrom: [{configMapRef: {name: shop}}]")), "none", "/tls/shop.crt"),
		"a key in binaryData":     replacing(join(config("a: Yg=="), app("", "env: [{name: A, valueFrom: {configMapKeyRef: {name: shop, key: a}}}]")), "data: {a", "binaryData: {a"),
		"a mounted script":        replacing(join(config(`run: "#!/bin/sh"`), app(`volumes: [{name: v, configMap: {name: shop, defaultMode: 0555}}]`, "command: [/etc/shop/run], "+mount)), "#!/bin/sh", "true"),
		"the host's network":      replacing(app("hostNetwork: true", "readinessProbe: {tcpSocket: {host: localhost, port: 80}}"), "hostNetwork: true", "hostNetwork: false"),
		"a Job's variables":       pair(edited(edited(app("", writer), "Deployment", "Job"), "apps/v1", "batch/v1"), app("", writer)),
		"the Secret of that name": replacing(join(`{apiVersion: v1, kind: Secret, metadata: {name: swordfish}}`, config("password: swordfish")), "name: swordfish", "name: other"),
		"base64":                  replacing(`{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a.json: ImEi}}`, "ConfigMap", "Secret"),
		"a CRD's schema":          replacing(join(crd, thing), "type: integer, default: 1", "type: string"),
		"a CRD's default":         replacing(crd, "default: 1", "default: a"),
		"a CRD's subresource":     replacing(join(crd, thing), "subresources: {status: {}},", ""),
	} {
		t.Run(name, func(t *testing.T) {
			var want [2]findings.List
			for i, s := range scenarios {
				want[i] = new(check.Checker).Check(sharedNodes{}.input(s.input(t))).Findings
			}
			require.NotEqual(t, messagesOf(want[0]), messagesOf(want[1]))
			for _, order := range [][]int{{0, 1}, {1, 0}} {
				checker := new(check.Checker)
				shared := sharedNodes{}
				for _, i := range order {
					assert.ElementsMatch(t, want[i], checker.Check(shared.input(scenarios[i].input(t))).Findings)
				}
			}
		})
	}
}

func messagesOf(found findings.List) (messages []string) {
	for _, f := range found.Sorted() {
		messages = append(messages, f.Message)
	}
	return messages
}
