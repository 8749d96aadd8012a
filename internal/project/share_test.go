package project_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/project"
)

// Each literal here is added to by some input and not by others.
const moodyBundle = `package web
#values: {mode!: string, extra: {...}}
#instance: name: string
#cluster: domain: string
_choice: *{kind: "plain", size: 1} | {kind: "fancy", size: 2}
objects: ConfigMap: a: {
	data: {fixed: "x"}
	list: [{name: "one"}, {name: "two"}]
	passed: #values.extra
	choice: _choice
	nested: deep: {deeper: {fixed: true}}
	if #values.mode == "field" {data: added: #instance.name}
	if #values.mode == "pattern" {list: [...{domain: #cluster.domain}]}
	if #values.mode == "choice" {choice: kind: "fancy"}
	if #values.mode == "deep" {[=~"^nest"]: [_]: [_]: more: 1}
	if #values.mode == "clash" {data: fixed: "y"}
	if #values.mode == "open" {data: open: string}
	if #values.mode == "plain" {same: {value: 1}}
	if #values.mode != "plain" {same: {value: 1}}
}`

func TestSharedWorkGivesWhatAFreshEvaluationDoes(t *testing.T) {
	var text strings.Builder
	text.WriteString("package environments\n")
	modes := []string{"plain", "field", "pattern", "choice", "deep", "clash", "open"}
	for i := range 4 * len(modes) {
		extra := ""
		if i%2 == 0 {
			extra = `, extra: {own: "line"}`
		}
		fmt.Fprintf(&text, "environment: e%02d: {cluster: {platform: \"kind\", kubernetes: \"1.34\", domain: \"d%d.example.com\"}, bundles: {\n", i, i/(3*len(modes)))
		for _, instance := range []string{"a", "b"} {
			fmt.Fprintf(&text, "%s: {use: \"web\", values: {mode: %q%s}}\n", instance, modes[i/4], extra)
		}
		text.WriteString("}}\n")
	}
	root := write(t, files{envFile: text.String(), bundleFile: moodyBundle})
	evaluate := func(p *project.Project, name string, instance int) string {
		env, err := p.Environment(name)
		require.NoError(t, err)
		bundle, err := p.Evaluate(env, env.Instances[instance])
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(bundle.Objects[0], slices.Collect(bundle.Objects[0].Positions()))
	}
	shared, err := project.Load(root)
	require.NoError(t, err)
	for _, name := range shared.Names() {
		for instance := range 2 {
			fresh, err := project.Load(root)
			require.NoError(t, err)
			want := evaluate(fresh, name, instance)
			for range 3 {
				assert.Equal(t, want, evaluate(shared, name, instance), name)
			}
		}
	}
}

func TestEqualInputsShareOneEvaluation(t *testing.T) {
	p, env := load(t, files{
		envFile:    one(kindFacts + "\n" + `bundles: [_]: use: "web"` + "\n" + `bundles: {a: values: n: 1, b: values: n: 1, c: values: n: 1, d: values: n: 2}`),
		bundleFile: "package web\n#values: n!: int\nobjects: ConfigMap: a: data: n: \"\\(#values.n)\"",
	})
	var bundles []*project.Bundle
	for _, instance := range env.Instances {
		bundle, err := p.Evaluate(env, instance)
		require.NoError(t, err)
		bundles = append(bundles, bundle)
	}
	assert.Same(t, bundles[1].Objects[0], bundles[2].Objects[0])
	assert.Equal(t, "2", bundles[3].Objects[0].Get("data", "n").Str())
}
