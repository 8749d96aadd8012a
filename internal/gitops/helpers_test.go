package gitops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/gitops"
	"sluice.dev/sluice/internal/kube/agent"
	"sluice.dev/sluice/internal/kube/cluster"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/project"
	"sluice.dev/sluice/internal/tree"
)

const (
	namespace = `{apiVersion: v1, kind: Namespace, metadata: {name: shop}}`
	settings  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: shop}}`
	claim     = `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}, spec: {storageClassName: disks}}`
	class     = `{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disks}}`
	crd       = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: queues.example.com}, spec: {group: example.com, names: {kind: Queue}}}`
	queue     = `{apiVersion: example.com/v1, kind: Queue, metadata: {name: jobs, namespace: shop}}`

	mountsClaim    = `volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]`
	mountsSettings = `volumes: [{name: v, configMap: {name: settings}}]`
)

func deployment(name, pod string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: shop}, spec: {template: {spec: {%s}}}}`, name, pod)
}

// bundles holds manifests by "NAME" or "NAME after OTHER...".
type bundles map[string][]string

type fixture struct {
	env      *project.Environment
	objects  []*objects.Object
	provides gitops.Provides
}

// newFixture makes the environment prod, read from git by syncedBy, or by none if that is empty.
func newFixture(tb testing.TB, syncedBy agent.Agent, all bundles) *fixture {
	tb.Helper()
	f := &fixture{env: &project.Environment{Name: "prod", Cluster: &cluster.Facts{}}}
	if syncedBy != "" {
		f.env.Delivery = project.Delivery{
			Git:  &project.Git{URL: "https://git.example.com/hydrated.git", Branch: "main"},
			OCI:  &project.OCI{Repository: "registry.example.com/prod", Tag: "stable"},
			Sync: &project.Sync{Agent: syncedBy, From: "git", Namespace: "agent"},
		}
	}
	for key, manifests := range all {
		name, after, _ := strings.Cut(key, " after ")
		if name != objects.NamespacesBundle {
			f.env.Instances = append(f.env.Instances, &project.Instance{Name: name, After: strings.Fields(after)})
		}
		read, found := objects.Read(name+".yaml", []byte("---\n"+strings.Join(manifests, "\n---\n")))
		require.Empty(tb, found)
		for _, o := range read {
			o.Bundle = name
		}
		f.objects = append(f.objects, read...)
	}
	return f
}

// connected is a fixture's tree, and its objects and the agent's by KIND/NAME.
type connected struct {
	tree     *tree.Tree
	objects  map[string]*objects.Object
	warnings findings.List
}

func (f *fixture) try() (connected, error) {
	graph, err := gitops.NewGraph(f.env, f.objects, f.provides)
	if err != nil {
		return connected{}, err
	}
	sync, warnings, err := gitops.Connect(f.env, graph, f.objects)
	if err != nil {
		return connected{}, err
	}
	c := connected{objects: map[string]*objects.Object{}, warnings: warnings}
	for _, o := range append(sync.Objects, f.objects...) {
		c.objects[o.Kind()+"/"+o.Name()] = o
	}
	c.tree, err = tree.Build(f.env.Name, graph.Order, f.objects, sync)
	return c, err
}

func (f *fixture) connect(t *testing.T) connected {
	t.Helper()
	c, err := f.try()
	require.NoError(t, err)
	return c
}

func (f *fixture) refusal(t *testing.T) findings.Finding {
	t.Helper()
	_, err := f.try()
	found, _ := findings.From(err)
	require.Len(t, found, 1, "%v", err)
	return found[0]
}

func (c connected) spec(t *testing.T, name string) *doc.Node {
	t.Helper()
	require.Contains(t, c.objects, name)
	return c.objects[name].Get("spec")
}

func (c connected) annotation(t *testing.T, name, key string) string {
	t.Helper()
	require.Contains(t, c.objects, name)
	return c.objects[name].Get("metadata", "annotations", key).Str()
}

func (c connected) file(path string) string {
	data, _ := c.tree.Read(path)
	return string(data)
}

func names(list *doc.Node) []string {
	var all []string
	for _, item := range list.Items() {
		all = append(all, item.Get("name").Str())
	}
	return all
}
