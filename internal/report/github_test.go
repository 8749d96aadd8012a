package report_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/report"
)

func inPlace(finding report.Shared) (doc.Pos, bool) { return finding.Pos(), false }

func TestWorkflowCommandsEscapeMessagesAndProperties(t *testing.T) {
	var text strings.Builder
	require.NoError(t, report.GitHub(&text, report.Run{Place: inPlace, Failure: "no\n::add-mask::x", Findings: findings.List{
		{Rule: findings.Schema, Severity: findings.Warning, Message: "100%0A\r\n::stop-commands::x", Fix: "mend it", File: "a,line=9::b%.cue", Line: 2},
		{Rule: findings.Config, Severity: findings.Error, Message: "Nowhere."},
	}}))
	assert.Equal(t, `::warning file=a%2Cline=9%3A%3Ab%25.cue,line=2,title=schema::100%250A\r\n::stop-commands::x%0Afix: mend it
::error title=config::Nowhere.
::error title=sluice::no%0A\u003a:add-mask::x
`, text.String())
}

func TestTextStartsNoCommand(t *testing.T) {
	var text strings.Builder
	found := findings.List{{Rule: findings.Config, Severity: findings.Error, File: "\u00a0::warning::x", Message: "::error::x ##[group]y on ::1"}}
	require.NoError(t, report.Palette{}.Text(&text, found, nil))
	assert.Equal(t, "error[config]\n  \u00a0\\u003a:warning::x\n  \\u003a:error::x ##\\u005bgroup]y on ::1\n\n", text.String())
}

func TestJSONStartsNoCommandAndReadsBackTheSame(t *testing.T) {
	const value = `\##[error]x ##vso[task.complete]`
	var text strings.Builder
	require.NoError(t, report.JSON(&text, value))
	assert.NotContains(t, text.String(), "[")
	var back string
	require.NoError(t, json.Unmarshal([]byte(text.String()), &back))
	assert.Equal(t, value, back)
}
