package project_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/project"
)

// blame marks the line that a mistake's one finding must point at.
const blame = " // <-"

const webBundle = `package web
#values: {image: *"web" | string, replicas: *1 | int & >=1, mode: *"fast" | "safe", db: port: *1 | int, hosts: *[] | [...{name: string}]}
objects: ConfigMap: web: data: {image: #values.image, tag: "v\(#values.replicas)"}
`

func TestOneMistakeGivesOneFinding(t *testing.T) {
	env := func(body string) files {
		return files{envFile: one(kindFacts + "\nbundles: web: {}\n" + body), bundleFile: webBundle}
	}
	facts := func(body string) files {
		return files{envFile: one("bundles: web: {}\n" + body), bundleFile: webBundle}
	}
	both := func(instance, bundle string) files {
		return files{envFile: one(kindFacts + "\nbundles: web: " + instance), bundleFile: "package web\n" + bundle + "\n"}
	}
	bundle := func(body string) files { return both("{}", body) }

	for name, tt := range map[string]struct {
		files files
		want  string
	}{
		"mistyped fact":           {env(`cluster: kubletDir: "/a"` + blame), `did you mean "kubeletDir"?`},
		"mistyped field":          {env(`function: []` + blame), `did you mean "functions"?`},
		"mistyped required field": {facts("cluster: {kubernetes: \"1.34\"\nplaform: \"kind\"}" + blame), `did you mean "platform"?`},
		"mistyped platform":       {facts("cluster: {kubernetes: \"1.34\"\nplatform: \"opnshift\"}" + blame), `did you mean "openshift"?`},
		"mistyped enum":           {env(`cluster: podSecurity: "restriced"` + blame), `did you mean "restricted"?`},
		"mistyped rule":           {env(`checks: severity: shema: "off"` + blame), `did you mean "schema"?`},
		"missing version":         {facts(`cluster: platform: "kind"` + blame), "`cluster.kubernetes` is required."},
		"version as a number":     {facts(`cluster: {platform: "kind", kubernetes: 1.30}` + blame), "put it in quotes"},
		"version too old":         {facts(`cluster: {platform: "kind", kubernetes: "1.28"}` + blame), `from "1.29" up`},
		"two default classes":     {env(`cluster: storageClasses: {a: default: true, b: default: true}` + blame), "default: a, b."},
		"string for a list":       {env(`bundles: web: after: "x"` + blame), "must be a list, not a string."},
		"waiver with no reason":   {env(`checks: waive: [{rule: "schema"}]` + blame), "`checks.waive[0].reason` is required."},
		"device name":             {env(`bundles: aux: use: "web"` + blame), "Windows device name"},
		"bundle as a path":        {env(`bundles: web: use: "../x"` + blame), "not a path"},
		"mistyped bundle":         {env(`bundles: datashm: {}` + blame), `did you mean "datashim"?`},
		"mistyped after":          {env(`bundles: b: {use: "web", after: ["wbe"]}` + blame), `did you mean "web"?`},
		"cycle":                   {env(`bundles: {a: after: ["b"], b: after: ["a"]}` + blame), "a after b after a"},
		"use and sources":         {env(`bundles: a: {use: "web", sources: [{yaml: "a"}]}` + blame), "not both"},
		"two kinds of source":     {env(`bundles: a: sources: [{yaml: "a", kustomize: "b"}]` + blame), "exactly one"},
		"path out of the branch":  {env(`delivery: git: {url: "u", path: "../a"}` + blame), "inside the branch"},
		"sync with no target":     {env(`delivery: sync: agent: "flux"` + blame), "no target"},
		"conflict":                {env(`cluster: domain: "a" & "b"` + blame), "`cluster.domain` is given two different values."},
		"type conflict":           {env(`cluster: domain: "a" & 1` + blame), "both a string and a whole number"},
		"incomplete":              {env(`cluster: domain: string` + blame), "has no concrete value"},
		"unknown reference":       {env(`cluster: domain: nope` + blame), `"nope"`},
		"syntax":                  {env(`cluster: domain: "a" "b"` + blame), "not valid CUE"},
		"nothing enabled":         {files{envFile: one(kindFacts + "\nbundles: web: enabled: false" + blame)}, "no enabled bundle"},
		"no environment":          {files{envFile: "package environments" + blame}, "no environment"},
		"no package clause":       {files{envFile: "environment: {}" + blame}, "package environments"},
		"mistyped top level":      {files{envFile: "package environments\nenvironments: {}" + blame}, `did you mean "environment"?`},
		"environment's name":      {files{envFile: "package environments\nenvironment: Prod: {}" + blame}, "lower-case"},
		"unknown import":          {files{envFile: "package environments\nimport \"example.org/x\"" + blame + "\nenvironment: x.y"}, "cue.mod/pkg"},
		"own line, not a pattern": {
			files{envFile: "package environments\nenvironment: one: {}" + blame + "\nenvironment: [string]: bundles: web: {}"}, "`cluster` is required.",
		},
		"mistyped environment": {
			files{envFile: "package environments\nenvironment: dve: bundles: web: {}" + blame + "\nenvironment: dvee: {}"}, `the environment "dvee"?`,
		},
		"another package":      {files{envFile: one(""), "environments/a.cue": "// a\npackage environment" + blame}, "`package environments`"},
		"file in a folder":     {files{envFile: one(""), "environments/eu/a.cue": "package environments" + blame}, "move the file"},
		"file named as test":   {files{envFile: one(""), "environments/eu_test.cue": "package environments" + blame}, "eu-test.cue"},
		"text with no quotes":  {env(`cluster: podSecurity: baseline` + blame), `write "baseline" in quotes`},
		"comment as in YAML":   {env(`# a note` + blame), "with //"},
		"fact out of place":    {env(`domain: "a.example.com"` + blame), "move it into `cluster`"},
		"value out of place":   {env(`bundles: web: replicas: 2` + blame), "move it into `values`"},
		"source as a string":   {env(`bundles: a: sources: ["a.yaml"]` + blame), "fields from from, helm, kfdef, kustomize, yaml"},
		"list extended":        {env(`functions: [{kind: "A"}] & [{}, {}]` + blame), "never appends"},
		"undeclared fact":      {bundle("#cluster: platform: string\nobjects: Secret: a: x: #cluster.kubeletDir" + blame), "add `#cluster: kubeletDir: _`"},
		"undeclared input":     {bundle("#instance: name: string\nobjects: Secret: a: x: #instance.namespace" + blame), "add `#instance: namespace: string`"},
		"use without its hash": {bundle("#values: a: 1\nobjects: Secret: a: x: values.a" + blame), `did you mean "#values"?`},

		"mistyped value":        {env(`bundles: web: values: replica: 2` + blame), `did you mean "replicas"?`},
		"mistyped nested value": {env(`bundles: web: values: db: prot: 2` + blame), `did you mean "port"?`},
		"mistyped in a list":    {env(`bundles: web: values: hosts: [{nam: "a"}]` + blame), `did you mean "name"?`},
		"value of a wrong type": {env(`bundles: web: values: replicas: "2"` + blame), "must be a whole number, not a string."},
		"value out of range":    {env(`bundles: web: values: replicas: 0` + blame), "`values.replicas` must be at least 1."},
		"value not in its enum": {env(`bundles: web: values: mode: "saef"` + blame), `did you mean "safe"?`},
		"required value":        {both("{}"+blame, "#values: image!: string\nobjects: Secret: a: {x: #values.image, y: \"\\(x)\"}"), "`values.image` is not set"},
		"value with no default": {both("{}"+blame, "#values: on: bool\nobjects: Secret: a: {if #values.on {x: 1}}"), "`values.on` is not set"},
		"values not taken":      {both("values: a: 1"+blame, "objects: {}"), "takes no values"},
		"namespace needed":      {both("{}"+blame, "#instance: namespace: string\nobjects: Secret: a: x: #instance.namespace"), "`bundles.web.namespace` is not set"},
		"bundle refuses":        {both("values: n: 2"+blame, "#values: n: int\nif #values.n > 1 {_no: error(\"only one, not \\(#values.n)\")}"), "only one, not 2."},
		"bundle refuses at top": {both("values: n: 2"+blame, "#values: n: *2 | int\nif #values.n > 1 {error(\"only one\")}"), "only one."},
		"fact needed": {
			files{envFile: one(kindFacts + blame + "\nbundles: web: {}"), bundleFile: "package web\n#cluster: domain: string"}, "`cluster.domain` is not set",
		},
		"fact does not fit": {
			files{envFile: one(kindFacts + blame + "\nbundles: web: {}"), bundleFile: "package web\n#cluster: platform: \"eks\""}, "does not fit this cluster",
		},

		"optional fact used":    {bundle("#cluster: domain?: string\nobjects: Secret: a: x: #cluster.domain" + blame), `optional field "domain"`},
		"mistyped in a choice":  {both("values: s: pth: 1"+blame, "#values: s: {path: int} | {bucket: int, region!: int}"), `did you mean "path"?`},
		"missing in a choice":   {both("values: s: bucket: 1"+blame, "#values: s: *{path: 1} | {bucket: int, region!: int}"), "`values.s.region` is not set"},
		"conflict with a value": {both("values: n: 2"+blame, "#values: n: int\nobjects: Secret: a: x: #values.n & <2"), "must be less than 2"},
		"field of a shared shape": {
			bundle("import \"sluice.dev/sluice/cue/schema\"\nsources: [schema.#Source & {\nyml: \"a\"}]" + blame), `did you mean "yaml"?`,
		},
		"mistyped output":        {bundle(`object: {}` + blame), `did you mean "objects"?`},
		"input without its hash": {bundle(`values: a: int` + blame), `did you mean "#values"?`},
		"mistyped declared fact": {bundle(`#cluster: domian: string` + blame), `did you mean "domain"?`},
		"mistyped kind":          {bundle(`objects: Deploymnet: a: {}` + blame), `did you mean "Deployment"?`},
		"mistyped requirement":   {bundle(`requires: api: []` + blame), `did you mean "apis"?`},
		"mistyped use of value":  {bundle("#values: image: \"a\"\nobjects: Secret: a: x: #values.imgae" + blame), `did you mean "image"?`},
		"incomplete output":      {bundle("objects: Secret: a: {x: string" + blame + "\ny: x, z: \"\\(x)\"}"), "`objects.Secret.a.x` has no concrete value."},
		"required output":        {bundle("objects: Secret: a: x!: string" + blame), "is required"},
		"incomplete condition":   {bundle("_on: bool" + blame + "\nobjects: Secret: a: {if _on {x: 1}}"), "has no concrete value."},
		"huge number":            {bundle("objects: Secret: a: x: 99999999999999999999" + blame), "64 bits"},
		"bundle's reference":     {bundle("objects: Secret: a: x: nope" + blame), `"nope"`},
	} {
		t.Run(name, func(t *testing.T) {
			var want doc.Pos
			for file, text := range tt.files {
				if before, _, ok := strings.Cut(text, blame); ok {
					want = doc.Pos{File: file, Line: 1 + strings.Count(before, "\n")}
				}
			}
			p, err := project.Load(write(t, tt.files))
			if err == nil {
				err = evaluateAll(p, p.Names()[0])
			}
			found, ok := findings.From(err)
			require.True(t, ok, "not a finding: %v", err)
			require.Len(t, found, 1)
			assert.Contains(t, found[0].Message+" "+found[0].Fix, tt.want)
			assert.Equal(t, want, found[0].Pos())
			assert.Equal(t, findings.Config, found[0].Rule)
		})
	}
}

func TestASharedMistakeReadsTheSameEverywhere(t *testing.T) {
	for _, mistake := range []string{`cluster: kubletDir: "/a"`, `cluster: domain: "a" & 1`, `bundles: web: values: replicas: 0`} {
		p, err := project.Load(write(t, files{bundleFile: webBundle, envFile: "package environments\nenvironment: {a: {}, b: {}}\n" +
			"environment: [string]: {" + kindFacts + "\nbundles: web: {}\n" + mistake + "}"}))
		require.NoError(t, err)
		a, _ := findings.From(evaluateAll(p, "a"))
		b, _ := findings.From(evaluateAll(p, "b"))
		require.Len(t, a, 1)
		assert.Equal(t, "a", a[0].Environment)
		a[0].Environment = "b"
		assert.Equal(t, a, b)
	}
}
