package forge

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
)

// closingWords start the body of a pull request that Sluice has closed.
const closingWords = "Sluice closed this, as "

// draftPrefix matches what GitLab and Gitea take, at the start of a title, as a bar to merging.
var draftPrefix = regexp.MustCompile(`(?i)^(draft:|wip:|\[draft\]|\[wip\]|\(draft\)) *`)

// A job is one call of [Client.Sync].
type job struct {
	Request
	api api
	// outcome is what the tries so far have done.
	outcome *PullRequest
}

func (j *job) reconcile(ctx context.Context) error {
	open, err := j.list(ctx)
	if err != nil {
		return err
	}
	if j.Close && len(open) == 0 {
		return j.explainEmptied(ctx)
	}
	if !j.Close && len(open) > 0 {
		j.note(open[0], Unchanged)
		if len(open) == 1 && open[0].says(j.textFor(open[0])) {
			return nil
		}
	}
	isCurrent, err := j.IsCurrent(ctx)
	if err != nil || !isCurrent {
		return err
	}
	if j.Close {
		return j.closeAll(ctx, open)
	}
	if len(open) == 0 {
		created, err := j.api.create(ctx, j.Text)
		if err != nil {
			return err
		}
		j.outcome = created.outcome(Opened)
		// Gitea looks for a duplicate before it inserts, so two runs at once may both succeed.
		open, err = j.list(ctx)
		if err != nil || len(open) < 2 {
			return err
		}
	}
	return j.keepFirst(ctx, open)
}

// list puts the oldest first, so that racing runs keep the same one.
func (j *job) list(ctx context.Context) ([]pull, error) {
	open, err := j.api.list(ctx)
	slices.SortFunc(open, func(a, b pull) int { return cmp.Compare(a.number, b.number) })
	// One may be on two pages, if another was opened between them.
	return slices.CompactFunc(open, func(a, b pull) bool { return a.number == b.number }), err
}

// note records an outcome, unless an earlier try did more to the same pull request.
func (j *job) note(p pull, status Status) {
	if j.outcome == nil || j.outcome.Number != p.number || j.outcome.Status == Unchanged {
		j.outcome = p.outcome(status)
	}
}

func (j *job) closeAll(ctx context.Context, open []pull) error {
	for _, p := range open {
		if err := j.api.close(ctx, p.number, closingWords+j.Body+"."); err != nil {
			return err
		}
		j.outcome = p.outcome(Closed)
	}
	return nil
}

// explainEmptied gives the reason to a pull request that the forge was quicker to close.
func (j *job) explainEmptied(ctx context.Context) error {
	emptied, err := j.api.emptied(ctx)
	if err != nil {
		return err
	}
	return j.closeAll(ctx, slices.DeleteFunc(emptied, func(p pull) bool { return strings.HasPrefix(p.Body, closingWords) }))
}

func (j *job) keepFirst(ctx context.Context, open []pull) error {
	first := open[0]
	j.note(first, Unchanged)
	if text := j.textFor(first); !first.says(text) {
		if err := j.api.edit(ctx, first.number, text); err != nil {
			return err
		}
		j.note(first, Updated)
	}
	for _, duplicate := range open[1:] {
		if err := j.api.close(ctx, duplicate.number, closingWords+"it is a duplicate of "+first.url+"."); err != nil {
			return err
		}
	}
	return nil
}

// textFor keeps a draft a draft.
func (j *job) textFor(p pull) Text {
	return Text{Title: draftPrefix.FindString(p.Title) + j.Title, Body: j.Body}
}

// says allows for forges that trim a body, and browsers that change its line endings.
func (p pull) says(text Text) bool {
	return p.Title == text.Title && strings.TrimSpace(strings.ReplaceAll(p.Body, "\r\n", "\n")) == strings.TrimSpace(text.Body)
}
