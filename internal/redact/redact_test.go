package redact_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/redact"
)

func TestURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://user:p@ss@example.com/a.yaml?sig=x": "https://example.com/a.yaml",
		"git+https://token@example.com/r.git#main":   "git+https://example.com/r.git#main",
		"ssh://git@example.com/r.git":                "ssh://git@example.com/r.git",
		"ssh://git:hunter2@example.com/r.git":        "ssh://example.com/r.git",
		"oci://example.com/web@sha256:0a":            "oci://example.com/web@sha256:0a",
		"https://example.com/r.git//app@2":           "https://example.com/r.git//app@2",
	} {
		assert.Equal(t, want, redact.URL(address))
	}
}

func TestLineQuotesOnlyWhatHoldsNoSecret(t *testing.T) {
	// The finding blames the last line of each text.
	for text, want := range map[string]string{
		"  replicas: 3":                         "replicas: 3",
		"secret: {secretName: web-tls}":         "secret: {secretName: web-tls}",
		"- name: LOG_LEVEL\n  value: debug":     "value: debug",
		"- name: DB_PASS\n  value: two words":   "",
		"- name: Authorization\n  value: abc":   "",
		"envv: [{name: DB_PASS, value: abc}]":   "",
		"- --api-key\n- abc":                    "",
		"password: |\n  abc":                    "",
		"- https://abc@example.com/r.git":       "",
		"- github.com/example/r?sig=abc":        "",
		"note: " + strings.Repeat("long ", 100): "",
	} {
		finding := findings.Finding{Line: strings.Count(text, "\n") + 1}
		assert.Equal(t, want, redact.NewFile(text).Line(finding), text)
	}
}

func TestLineReadsEachDocumentFromItsStart(t *testing.T) {
	file := redact.NewFile("a: 1\n---\nb: 2\npassword: |\n  one\n  two\n  three\n---\nc: 3")
	// The early lines come first, so that a later one is beyond what has been read.
	for i, want := range []string{"a: 1", "---", "b: 2", "", "", "", "", "---", "c: 3"} {
		assert.Equal(t, want, file.Line(findings.Finding{Line: i + 1}), "line %d", i+1)
	}
}

func TestLineGoesByTheBlamedFieldToo(t *testing.T) {
	file := redact.NewFile(`"abc"`)
	for field, want := range map[string]string{"values.db.password": "", "delivery.git.urll": "", "values.db.host": `"abc"`} {
		assert.Equal(t, want, file.Line(findings.Finding{Line: 1, Field: field}), field)
	}
}

func TestMessageKeepsTheRestOfTheSentence(t *testing.T) {
	for text, want := range map[string]string{
		"cannot reach postgres://app:hunter2@db/app": "cannot reach postgres://app:(hidden)@db/app",
		"open DB_PASSWORD=hunter2 failed":            "open DB_PASSWORD=(hidden) failed",
		"spec.password: Invalid value":               "spec.password: Invalid value",
	} {
		assert.Equal(t, want, redact.Message(text))
	}
}

func TestSharedFieldIsRedactedByWhatEachRedactorKnows(t *testing.T) {
	root := doc.Map(doc.F("spec", doc.StringMap(map[string]string{"greeting": "hello k7Qp2xVb", "password": "hunter2"})))
	var knowing, other redact.Redactor
	knowing.Add("k7Qp2xVb")
	other.Add("Zr81mmTa")
	for range 2 {
		assert.JSONEq(t, `{"spec": {"greeting": "hello k7Qp2xVb", "password": "(hidden)"}}`, other.Object(root).String())
		assert.JSONEq(t, `{"spec": {"greeting": "hello (hidden)", "password": "(hidden)"}}`, knowing.Object(root).String())
	}
}

func TestTextFindsEachShapeOfCredential(t *testing.T) {
	key := base64.StdEncoding.EncodeToString([]byte("-----BEGIN RSA PRIVATE KEY-----"))
	for _, line := range []string{"curl -u me:abc example.com", "send AUTHORIZATION token abc", "<password>abc</password>", "use " + key} {
		assert.Equal(t, redact.Placeholder, new(redact.Redactor).Text(line), line)
	}
}
