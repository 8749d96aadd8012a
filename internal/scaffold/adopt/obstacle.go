package adopt

import (
	"fmt"

	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

// An obstacle says, in whole sentences about a unit, why a project cannot give its objects.
type obstacle string

func (o obstacle) Error() string { return string(o) }

func obstaclef(format string, args ...any) error { return obstacle(fmt.Sprintf(format, args...)) }

// firstError returns the message of the first error among findings, or "".
func firstError(found findings.List) string {
	for _, finding := range found {
		if finding.Severity == findings.Error {
			return text.Sentence(finding.Message)
		}
	}
	return ""
}
