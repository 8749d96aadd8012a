package report

import (
	"fmt"
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/release"
	"sluice.dev/sluice/internal/rollout"
	"sluice.dev/sluice/internal/store/forge"
	"sluice.dev/sluice/internal/store/ledger"
)

// PullRequest words the pull request of a proposal, within GitHub's limit, which is the smallest.
// If there is nothing to merge, the body is the reason to close it.
func PullRequest(p release.Proposal) forge.Text {
	page := comment{escape: newDefuser()}
	if !p.Differs {
		reason := "the live branch already has the tree that " + codeSpan(p.Environment) + " should have"
		if p.Withdrawn {
			reason = "an earlier wave was rolled back, so the promotion of " + codeSpan(p.Environment) + " is withdrawn"
		}
		return forge.Text{Body: page.escape(reason)}
	}
	whole := &diff.Report{Base: p.LiveBranch, Environments: []diff.Environment{p.Diff}}
	page.add(pullRequestOpening(p, whole), maxComment)
	omitted := page.notes(diffNotes(whole))
	if p.Via == ledger.Promote {
		omitted = append(omitted, page.untried(whole, p.Untried)...)
	}
	omitted = append(omitted, page.changes(whole)...)
	page.WriteString("---\n\n")
	if len(omitted) > 0 {
		fmt.Fprintf(&page, "**Left out to fit:** %s. The changed files have everything.\n\n", strings.Join(omitted, "; "))
	}
	page.WriteString("Sluice replaces this text and the branch with each new proposal.\n")
	return forge.Text{Title: page.escape(pullRequestTitle(p)), Body: page.String()}
}

func pullRequestOpening(p release.Proposal, whole *diff.Report) string {
	summary := "No object changes"
	if whole.Differs() {
		summary = DiffSummary(whole)
	}
	opening := fmt.Sprintf("**%s.** Merging gives %s the tree %s", summary, codeSpan(p.Environment), codeSpan(fmt.Sprintf("%.19s", p.Digest)))
	if p.Revision != "" {
		opening += ", from the revision " + codeSpan(p.Revision)
	}
	if p.Via == ledger.Rollback {
		opening += ". This is a rollback, and the environment is held until " + codeSpan("sluice resume "+p.Environment)
	}
	return opening + ".\n\n"
}

// pullRequestTitle leaves out a revision that is not a plain word, as a title has no code to put it in.
func pullRequestTitle(p release.Proposal) string {
	verb := "Publish"
	preposition := "to"
	switch p.Via {
	case ledger.Promote:
		verb = "Promote"
	case ledger.Rollback:
		verb = "Roll back"
	case ledger.Restore:
		verb = "Restore"
	default:
		preposition = "at"
	}
	revision := rollout.ShortRevision(p.Revision)
	if !regexp.MustCompile(`^\w[\w.+-]{0,63}$`).MatchString(revision) {
		return verb + " " + p.Environment
	}
	return strings.Join([]string{verb, p.Environment, preposition, revision}, " ")
}

// newDefuser returns a function that breaks mentions, references and closing keywords with a zero-width space.
// Code is not enough in a pull request: GitLab looks for closing keywords in the raw text, and a merge may copy it into a commit.
// A quick action must start a line, which users' text never does.
func newDefuser() func(string) string {
	// Each pattern is broken between its two groups.
	var patterns []*regexp.Regexp
	for _, pattern := range []string{
		`(\B@)(\w)`,
		`([#!]|\b(?i:gh)-|/(?:issues|pulls?|merge_requests|work_items)/)(\d)`,
		`(?i)\b(clo|fi|resol|imple|reo)((?:s(?:e[sd]?|ing)|x(?:e[sd]|ing)?|v(?:e[sd]?|ing)|ment(?:s|ed|ing)?|pen(?:s|ed)?):? +\S*\d)`,
	} {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	return func(text string) string {
		for _, pattern := range patterns {
			text = pattern.ReplaceAllString(text, "${1}\u200b${2}")
		}
		return text
	}
}
