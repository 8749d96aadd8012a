package follow

import (
	"errors"
	"fmt"
	"slices"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/source/remote"
)

// ErrNoUnit ends the expansion of an object that turns out only to configure another unit.
var ErrNoUnit = errors.New("the object applies nothing itself")

// An unfollowedError says why a unit cannot be expanded, through no fault of the user's.
type unfollowedError struct {
	reason    string
	elsewhere bool
}

func (e unfollowedError) Error() string { return e.reason }

// Unfollowedf returns the error that leaves a unit unfollowed. The reason is one or two whole sentences.
func Unfollowedf(format string, args ...any) error {
	return unfollowedError{reason: fmt.Sprintf(format, args...)}
}

// IsUnavailable reports whether findings only say that a source could not be fetched from here, which leaves a unit unfollowed.
func IsUnavailable(found findings.List) bool {
	return slices.ContainsFunc(found, func(finding findings.Finding) bool { return finding.Rule == remote.Unavailable })
}

// At places the findings in err that have no place on the value that led to them. Any other error stays as it is.
func At(err error, value *doc.Node) error {
	if found, isMistake := findings.From(err); err != nil && isMistake {
		return slices.Clone(found).OrAt(value.Pos())
	}
	return err
}

// errPostponed ends an expansion that needs a chart, until the cheaper ones have settled. An agent passes it on.
var errPostponed = errors.New("the chart is rendered in a later round")

// IsPostponed reports whether an error only puts the expansion off, and must be returned at once.
func IsPostponed(err error) bool { return errors.Is(err, errPostponed) }
