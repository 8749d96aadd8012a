package check_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
)

// customCRD defines the kind Kiln, whose spec has the given schema.
func customCRD(spec string) string {
	return `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: kilns.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: kilns, kind: Kiln}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, properties: {spec: ` + strings.ReplaceAll(spec, "\n", "\n      ") + `}}}`
}

func customKiln(spec string) string {
	return join(customCRD(`{type: object, required: [fuel], properties: {
fuel: {type: string, enum: [gas, wood]},
low: {type: integer, minimum: 0, default: 10}, high: {type: integer, default: 20},
token: {type: string}, since: {type: string, format: date-time},
notes: {type: object, additionalProperties: {type: string, pattern: "^[a-z]+$"}},
door: {type: object, oneOf: [{required: [left]}, {required: [right]}], properties: {left: {type: boolean}, right: {type: boolean}}},
shelves: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
  items: {type: object, required: [name], properties: {name: {type: string, x-kubernetes-validations: [{rule: "self != 'top'"}]}, size: {x-kubernetes-int-or-string: true}}}},
extra: {type: object, x-kubernetes-preserve-unknown-fields: true}},
x-kubernetes-validations: [{rule: "self.low <= self.high", message: low is above high, fieldPath: .low},
  {rule: "!has(self.token) || self.token.startsWith('k-')", messageExpression: "'bad token ' + self.token"}]}`),
		"{apiVersion: example.com/v1, kind: Kiln, metadata: {name: k, namespace: default}, status: {any: 1}, spec: "+spec+"}")
}

func TestCustomResources(t *testing.T) {
	kiln := func(spec string, want ...string) scenario { return scenario{manifests: customKiln(spec), want: want} }
	runScenarios(t, findings.Schema, map[string]scenario{
		"valid":                        kiln(`{fuel: gas, low: null, extra: {a: 1}, shelves: [{name: a, size: 1}, {name: b, size: big}]}`),
		"misspelt required field":      kiln(`{fule: gas}`, `spec.fule: The schema has no field "fule"`),
		"missing field":                kiln(`{}`, "spec.fuel: The required field fuel is missing"),
		"null required field":          kiln(`{fuel: null}`, "spec.fuel: The required field fuel is missing"),
		"null optional field":          kiln(`{fuel: gas, since: null}`, "warning Kiln/k spec.since: The field is null"),
		"list for a date":              kiln(`{fuel: gas, since: [today]}`, "must be a string but is a list"),
		"field too high":               kiln(`{fuel: gas, left: true}`, "move it under door"),
		"field too low":                kiln(`{door: {left: true, fuel: gas}}`, "move it up, beside door"),
		"enum":                         kiln(`{fuel: Gas}`, `did you mean "gas"`),
		"wrong type for an enum":       kiln(`{fuel: 1}`, "must be a string but is"),
		"map for a string":             kiln(`{fuel: {a: 1, b: 2}}`, "must be a string but is a map"),
		"map for a list":               kiln(`{fuel: gas, shelves: {name: a}}`, "must be a list but is a map"),
		"minimum":                      kiln(`{fuel: gas, low: -1}`, "spec.low: The field low must be greater than or equal to 0"),
		"format":                       kiln(`{fuel: gas, since: today}`, "is not a valid date-time"),
		"key with dots":                kiln(`{fuel: gas, notes: {a: x, a.b: X}}`, `spec.notes["a.b"]: The field a.b must match`),
		"inside an item":               kiln(`{fuel: gas, shelves: [{name: a, size: true}]}`, "spec.shelves[name=a].size: The field size must be an integer or a string"),
		"no choice":                    kiln(`{fuel: gas, door: {}}`, "needs exactly one of left, right"),
		"two choices":                  kiln(`{fuel: gas, door: {left: true, right: true}}`, "sets left and right"),
		"repeated key":                 kiln(`{fuel: gas, shelves: [{name: a}, {name: a}]}`, "spec.shelves[1]: This item of shelves has the same name"),
		"rule inside an item":          kiln(`{fuel: gas, shelves: [{name: top}]}`, "spec.shelves[name=top].name: The field name breaks a rule"),
		"rule sees defaults":           kiln(`{fuel: gas, low: 30}`, "spec.low: The field low breaks a rule of the CRD, so the API server would refuse the object: low is above high."),
		"rule cannot quote a password": kiln(`{fuel: gas, token: hunter2}`, "bad token (hidden)."),
	})
}

func TestCustomResourceOfABrokenSchemaIsUnchecked(t *testing.T) {
	s := scenario{manifests: join(customCRD(`{type: array}`), `{apiVersion: example.com/v1, kind: Kiln, metadata: {name: k, namespace: default}, spec: []}`)}
	report := new(check.Checker).Check(s.input(t))
	require.Len(t, report.Unchecked, 1)
	assert.Equal(t, "Kiln", report.Unchecked[0].Kind)
}

func TestCustomResourceDefinitions(t *testing.T) {
	schema := func(spec string, want ...string) scenario { return scenario{manifests: customCRD(spec), want: want} }
	edited := func(from, to string, want ...string) scenario {
		return scenario{manifests: strings.ReplaceAll(customCRD("{type: object}"), from, to), want: want}
	}
	const ruled = `{type: integer, x-kubernetes-validations: [{rule: "self > 0"}]}`
	generatedRule := func(rule string, want ...string) scenario {
		s := schema(`{type: object, properties: {a: &r `+ruled+`, b: *r}, x-kubernetes-validations: [{rule: "`+rule+`"}]}`, want...)
		s.manifests = strings.Replace(s.manifests, "metadata: {", "metadata: {annotations: {controller-gen.kubebuilder.io/version: v1}, ", 1)
		return s
	}
	runScenarios(t, findings.InvalidValue, map[string]scenario{
		"valid":                   {manifests: customKiln("{fuel: gas}")},
		"name":                    edited("name: kilns.", "name: kiln.", "name it kilns.example.com"),
		"scope":                   edited("Namespaced", "Namespace", `did you mean "Namespaced"`),
		"plural":                  edited("plural: kilns", "plural: Kilns", "spec.names.plural"),
		"no storage version":      edited("storage: true", "storage: false", "exactly one storage version"),
		"protected group":         edited("example.com", "pottery.k8s.io", "api-approved.kubernetes.io"),
		"unprotected group":       edited("example.com", "pottery.x-k8s.io"),
		"no type":                 schema(`{description: x}`, "spec.type: The field type is needed"),
		"no items":                schema(`{type: array}`, "spec.items"),
		"lookahead":               schema(`{type: string, pattern: "^(?!a)"}`, "The pattern is not valid"),
		"type in a branch":        schema(`{type: string, oneOf: [{type: string}]}`, "not structural"),
		"integer or string":       schema(`{x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}`),
		"bad default":             schema(`{type: integer, default: "1"}`, "The default must be an integer"),
		"optional list key":       schema(`{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a], items: {type: object, properties: {a: {type: string}}}}`, "neither required nor defaulted"),
		"mistyped keyword":        schema(`{type: array, items: {type: string, minLength: "1"}}`, "items.minLength"),
		"costly rule":             schema(`{type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(a, self.all(b, a.contains(b)))"}]}`, "far above the budget"),
		"bounded rule":            schema(`{type: array, maxItems: 9, items: {type: string, maxLength: 9}, x-kubernetes-validations: [{rule: "self.all(a, self.all(b, a.contains(b)))"}]}`),
		"mistyped rule":           schema(`{type: string, x-kubernetes-validations: [{rule: "self > 1"}]}`, "does not compile"),
		"generated rule":          generatedRule("self.a < self.b"),
		"generated rule's syntax": generatedRule("self.a <", "does not compile"),
		"generated rule's field":  generatedRule("self.z > 1", "undefined field 'z'"),
		"webhook, no address":     edited("  scope:", "  conversion: {strategy: Webhook}\n  scope:", "spec.conversion.webhook"),
	})
}

func TestCustomOpenShiftKinds(t *testing.T) {
	route := func(fields string, want ...string) scenario {
		return scenario{facts: "platform: openshift", want: want,
			manifests: `{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: r, namespace: default}, spec: {to: {kind: Service, name: web}, ` + fields + `}}`}
	}
	constraints := func(fields string, want ...string) scenario {
		return scenario{facts: "platform: openshift", want: want,
			manifests: `{apiVersion: security.openshift.io/v1, kind: SecurityContextConstraints, metadata: {name: s}, seLinuxContext: {type: MustRunAs}, ` + fields + `}`}
	}
	runScenarios(t, findings.Schema, map[string]scenario{
		"valid route":             route(`host: a.example.com, path: /x, port: {targetPort: http}, tls: {termination: edge, insecureEdgeTerminationPolicy: Allow}`),
		"host":                    route(`host: "https://a.example.com"`, "spec.host"),
		"relative path":           route(`path: x`, "spec.path"),
		"path with passthrough":   route(`path: /x, tls: {termination: passthrough}`, "spec.path"),
		"HTTP with passthrough":   route(`tls: {termination: passthrough, insecureEdgeTerminationPolicy: Allow}`, "use Redirect or None"),
		"backend CA with edge":    route(`tls: {termination: edge, destinationCACertificate: x}`, "spec.tls.destinationCACertificate"),
		"termination":             route(`tls: {termination: re-encrypt}`, `did you mean "reencrypt"`),
		"weight":                  route(`alternateBackends: [{name: b, weight: 300}]`, "less than or equal to 256"),
		"valid constraints":       constraints(`runAsUser: {type: RunAsAny}, priority: null, volumes: ["*"]`),
		"no user strategy":        constraints(`volumes: []`, "runAsUser is missing"),
		"misspelt host directory": constraints(`runAsUser: {type: RunAsAny}, allowHostDirVolumePlugins: true`, `did you mean "allowHostDirVolumePlugin"`),
	})
}
