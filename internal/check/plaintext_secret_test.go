package check_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
)

func TestPlaintextSecret(t *testing.T) {
	object := func(version, kind, fields string) string {
		return "{apiVersion: " + version + ", kind: " + kind + ", metadata: {name: a, namespace: shop}, " + fields + "}\n"
	}
	container := func(fields string) string { return podsOf("Deployment", "", "", fields) }
	scenarios := map[string]scenario{
		"values":       {manifests: object("v1", "Secret", "data: {a: aGk=, b: ''}, stringData: {c: hunter2}"), want: []string{"error Secret/a data.a: This Secret holds a value for a, c,"}},
		"empty Secret": {manifests: object("v1", "Secret", "data: {a: ''}")},
		"encrypted":    {manifests: object("v1", "Secret", "stringData: {a: 'ENC[x]'}, sops: {mac: 'ENC[y]'}")},
		"no MAC":       {manifests: object("v1", "Secret", "stringData: {a: hunter2}, sops: {}"), want: []string{"error"}},
		"variable":     {manifests: container("env: [{name: DB_PASSWORD, value: hunter2}]"), want: []string{"warning Deployment/app"}},
		"reference":    {manifests: container("env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: db, key: password}}}]")},
		"flags":        {manifests: container("args: [--password=hunter2, --api-key, hunter2, --ask-password, --verbose]"), want: []string{"args[0]", "args[2]"}},
		"file":         {manifests: object("v1", "ConfigMap", `data: {app.ini: "user=a\npassword=hunter2"}`), want: []string{`warning ConfigMap/a data["app.ini"]`}},
		"custom field": {manifests: object("example.com/v1", "Db", "spec: {auth: {password: hunter2, tlsSecret: db-tls}}"), want: []string{"spec.auth.password"}},
		"key's name":   {manifests: object("external-secrets.io/v1", "ExternalSecret", "spec: {data: [{secretKey: password}]}")},
		"schema":       {manifests: object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "spec: {example: {password: hunter2}}")},
	}
	runScenarios(t, findings.PlaintextSecret, scenarios)
	for name, s := range scenarios {
		for _, f := range new(check.Checker).Check(s.input(t)).Findings {
			if f.Rule == findings.PlaintextSecret {
				assert.True(t, f.Sensitive, name)
				assert.NotContains(t, fmt.Sprintf("%#v", f), "hunter2", name)
			}
		}
	}
}
