package functions_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"sluice.dev/sluice/functions"
)

func TestItemsComeBackAsTheyCame(t *testing.T) {
	const label = "{kind: Labels, spec: {labels: {a: 'on'}}}"
	for name, c := range map[string]struct{ config, in, want string }{
		"untouched":    {config: label, in: "kind: A # why\nmetadata: {labels: {a: 'on'}}\n"},
		"local config": {config: label, in: "kind: A\nmetadata: {annotations: {config.kubernetes.io/local-config: 'true'}}\n"},
		"no name":      {label, "kind: A # why\n", "kind: A # why\nmetadata:\n  labels:\n    a: \"on\"\n"},
		"bookkeeping outlives a patch": {
			"{kind: Patch, spec: {target: A/a, merge: {metadata: {annotations: null}}}}",
			"apiVersion: v1\nkind: A\nmetadata: {name: a, annotations: {b: c, internal.config.kubernetes.io/id: '1'}}\n",
			"apiVersion: v1\nkind: A\nmetadata: {name: a, annotations: {internal.config.kubernetes.io/id: '1'}}\n",
		},
		"an alias keeps its value": {
			label, "kind: A\nmetadata: {labels: &l {b: c}}\nspec: *l\n",
			"kind: A\nmetadata:\n  labels:\n    a: \"on\"\n    b: c\nspec:\n  b: c\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			in := yaml.MustParse(c.in)
			list := &framework.ResourceList{FunctionConfig: yaml.MustParse(c.config), Items: []*yaml.RNode{in}}
			require.NoError(t, functions.Processor{}.Process(list))
			require.Len(t, list.Items, 1)
			assert.Equal(t, c.in, in.MustString(), "the input")
			if c.want == "" {
				assert.Same(t, in, list.Items[0])
			} else {
				assert.Equal(t, c.want, list.Items[0].MustString())
			}
		})
	}
}

func TestAFailureKeepsTheItems(t *testing.T) {
	for want, config := range map[string]*yaml.RNode{
		"no function config": nil,
		`did you mean "to"?`: yaml.MustParse("{kind: Namespace, spec: {too: a}}"),
	} {
		list := &framework.ResourceList{FunctionConfig: config, Items: []*yaml.RNode{yaml.MustParse("kind: A")}}
		require.ErrorContains(t, functions.Processor{}.Process(list), want)
		assert.Len(t, list.Items, 1)
		assert.Equal(t, 1, list.Results.ExitCode())
	}
}
