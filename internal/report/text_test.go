package report_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/text"
)

func sourcesOf(text string) *report.Sources {
	return report.NewSources(func(string) ([]byte, error) { return []byte(text), nil })
}

func TestASharedFindingIsToldOnce(t *testing.T) {
	var found findings.List
	for _, environment := range []string{"a", "b", "c", "d", "e"} {
		found = append(found, findings.Finding{
			Rule: check.KubeletDir, Severity: findings.Error, Environment: environment, Bundle: "csi",
			Object: findings.Object{Kind: "DaemonSet", Namespace: "dlf", Name: "node"}, Field: "spec.path",
			Message: "It is \x1b[31mwrong.\nReally.", Fix: "move it", File: "node.cue", Line: 2,
		})
	}
	var text strings.Builder
	require.NoError(t, report.Palette{}.Text(&text, found, sourcesOf("first\r\n\tpath: \"/var\"\r\n")))
	assert.Equal(t, `error[kubelet-dir] a, b, c and 2 more › csi › DaemonSet dlf/node
  node.cue:2  spec.path
  2 │ path: "/var"
  It is \x1b[31mwrong.\nReally.
  fix: move it

`, text.String())
	assert.Equal(t, "1 error", report.Palette{}.Tally(found))
}

func TestALineThatMayHoldASecretIsNotQuoted(t *testing.T) {
	for _, c := range []struct {
		field, line string
		quoted      bool
	}{
		{"", "password: hunter2", false},
		{"env[name=API_TOKEN].value", "value: 1234", false},
		{"", "url: https://ci:hunter2@example.com", false},
		{"", strings.Repeat("x", 200), false},
		{"volumes[name=tls].secretName", "secretName: tls", true},
	} {
		line := sourcesOf(c.line).Line(findings.Finding{File: "f", Line: 1, Field: c.field})
		assert.Equal(t, c.quoted, line != "", c.line)
	}
}

func TestThousandsReadWell(t *testing.T) {
	for n, want := range map[int]string{0: "0 objects", 1: "1 object", 999: "999 objects", 1005: "1,005 objects", 1150000: "1,150,000 objects"} {
		assert.Equal(t, want, text.Count(n, "object"))
	}
}
