package diff

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/tree"
)

// changesBetween compares two streams of manifests.
func changesBetween(t *testing.T, c *Comparer, before, after string) []Change {
	t.Helper()
	build := func(text string) (*tree.Tree, []*objects.Object) {
		all, mistakes := objects.Read("source.yaml", []byte(text))
		require.Empty(t, mistakes)
		for _, o := range all {
			o.Bundle = "web"
		}
		built, err := tree.Build("prod", []string{"web"}, all, tree.Sync{})
		require.NoError(t, err)
		return built, all
	}
	from, _ := build(before)
	to, all := build(after)
	return c.Compare(from, to, check.Input{Objects: all}).Changes
}

func settings(data string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: web}, data: " + data + "}\n---\n"
}

func TestASharedEditKeepsEachEnvironmentsOwnPart(t *testing.T) {
	const (
		secret = "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: web}, stringData: {password: blue-green-7}}"
		user   = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: web}, spec: {volumes: [{name: v, configMap: {name: settings}}]}}"
	)
	var c Comparer
	changeBeside := func(other string) Change {
		changes := changesBetween(t, &c, settings("{colour: red}")+other, settings("{colour: blue-green-7}")+other)
		require.Len(t, changes, 1)
		return changes[0]
	}
	used := changeBeside(user)
	alone := changeBeside("")
	assert.Contains(t, used.Fields[0].reason, "Pod p")
	assert.Empty(t, alone.Reason)
	assert.Same(t, &used.Fields[0].path[0], &alone.Fields[0].path[0], "the objects are compared once")
	assert.Equal(t, "blue-green-7", alone.Fields[0].After.Str())
	assert.Equal(t, "(hidden)", changeBeside(secret).Fields[0].After.Str())
}

func TestSavedChangesComeBackWhole(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: web}, spec: {containers: [{name: c, image: "
	var c Comparer
	changes := changesBetween(t, &c,
		settings(`{a: null, b: 1.5, c: "x\ny\n"}`)+pod+"'x:1'}]}}",
		settings(`{a: 1, c: "x\nz\n", d: []}`)+pod+"'x:2'}]}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: web}}")
	require.Len(t, changes, 3)
	text, err := json.Marshal(Save(changes))
	require.NoError(t, err)
	var saved Saved
	require.NoError(t, json.Unmarshal(text, &saved))
	restored, err := c.Restore(saved)
	require.NoError(t, err)
	assert.Equal(t, changes, restored)
}

func TestEachHighlightOfALongListIsToldOnce(t *testing.T) {
	binding := func(users int) string {
		var subjects strings.Builder
		for i := range users {
			fmt.Fprintf(&subjects, "{kind: User, name: u%d}, ", i%50)
		}
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: b}, " +
			"roleRef: {kind: ClusterRole, name: view}, subjects: [" + subjects.String() + "]}"
	}
	var c Comparer
	var report Report
	for _, name := range []string{"dev", "prod"} {
		changes := changesBetween(t, &c, binding(1), binding(100))
		require.Len(t, changes, 1)
		assert.Len(t, changes[0].Highlights, 49)
		report.Environments = append(report.Environments, Environment{Name: name, Changes: changes})
	}
	groups := report.Groups()
	require.Len(t, groups, 1)
	assert.Equal(t, report.Environments[0].Changes[0].Highlights, groups[0].Highlights)
	assert.Equal(t, groups[0].Highlights, Join(groups[0].Split()).Highlights)
}
