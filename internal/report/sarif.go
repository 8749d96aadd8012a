package report

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/check"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
)

// The part of SARIF 2.1.0 that Sluice writes.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		Results     []sarifResult     `json:"results"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               findings.Rule `json:"id"`
		ShortDescription sarifText     `json:"shortDescription"`
		FullDescription  sarifText     `json:"fullDescription"`
		Help             sarifText     `json:"help"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications,omitempty"`
	}
	sarifNotification struct {
		Level   findings.Severity `json:"level"`
		Message sarifText         `json:"message"`
	}
	sarifResult struct {
		RuleID       findings.Rule     `json:"ruleId"`
		RuleIndex    int               `json:"ruleIndex"`
		Level        findings.Severity `json:"level"`
		Message      sarifText         `json:"message"`
		Locations    []sarifLocation   `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
		Properties   sarifProperties   `json:"properties,omitzero"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	sarifProperties struct {
		Environments []string        `json:"environments,omitempty"`
		Bundle       string          `json:"bundle,omitempty"`
		Object       findings.Object `json:"object,omitzero"`
		Field        string          `json:"field,omitempty"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
)

// SARIF writes a run as a SARIF 2.1.0 log. A finding that several environments share is one result.
func SARIF(w io.Writer, run Run) error {
	out := sarifRun{Results: []sarifResult{}, Invocations: []sarifInvocation{{Successful: run.Failure == ""}}}
	rules := sarifRules()
	out.Tool.Driver = sarifDriver{Name: "Sluice", Version: run.Version, Rules: rules}
	if run.Failure != "" {
		out.Invocations[0].Notifications = []sarifNotification{{findings.Error, sarifMessage(PrintableLines(run.Failure))}}
	}
	occurrences := map[string]int{}
	for _, group := range Group(run.Findings) {
		pos, moved := run.Place(group)
		identity := group.fingerprint()
		occurrences[identity]++
		out.Results = append(out.Results, sarifResult{
			RuleID: group.Rule, RuleIndex: slices.IndexFunc(rules, func(rule sarifRule) bool { return rule.ID == group.Rule }), Level: group.Severity,
			Message:      sarifMessage(group.describe(moved)),
			Locations:    []sarifLocation{sarifLocationOf(pos)},
			Fingerprints: map[string]string{"sluiceFinding/v1": fmt.Sprintf("%s:%d", identity, occurrences[identity])},
			Properties:   sarifProperties{group.Environments, group.Bundle, group.Object, group.Field},
		})
	}
	return JSON(w, sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{out}})
}

func sarifRules() []sarifRule {
	var rules []sarifRule
	for _, rule := range check.Rules() {
		help := fmt.Sprintf("Follow the fix in the message. If the finding is known and understood, add it to checks.waive with the rule %q and a reason.", rule.ID)
		if rule.ID == findings.Config {
			help = "Follow the fix in the message. This rule cannot be waived."
		}
		rules = append(rules, sarifRule{rule.ID, sarifText{strings.TrimSuffix(rule.Summary, ".")}, sarifText{rule.Summary}, sarifText{help}})
	}
	return rules
}

// sarifMessage keeps text from reading as a placeholder or as a link, which even SARIF's plain text has.
func sarifMessage(text string) sarifText {
	return sarifText{strings.NewReplacer("{", "{{", "}", "}}", "](", "] (").Replace(text)}
}

// sarifLocationOf always gives a file and a line, as GitHub refuses a log in which a result has none.
func sarifLocationOf(pos doc.Pos) (location sarifLocation) {
	uri := url.URL{Path: cmp.Or(pos.File, ".")}
	if filepath.IsAbs(pos.File) {
		uri.Scheme = "file"
		uri.Path = "/" + strings.TrimPrefix(pos.File, "/")
	}
	location.Physical.Artifact.URI = uri.String()
	location.Physical.Region.StartLine = max(pos.Line, 1)
	return location
}

// fingerprint outlives a moved line, another environment and, where an object says what is meant, a reworded message.
func (s Shared) fingerprint() string {
	parts := []string{string(s.Rule), s.Bundle, s.Object.String(), s.Field}
	if s.Object.Kind == "" {
		parts = append(parts, s.File, s.Message)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:16])
}
