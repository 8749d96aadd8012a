package helm

import (
	"regexp"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/text"
)

var (
	subchartFailure = regexp.MustCompile(`error unpacking subchart (.+?) in \S*: `)
	fileFailure     = regexp.MustCompile(`^cannot load (\S+): `)
	yamlFailure     = regexp.MustCompile(`yaml: line (\d+): (.*)`)
	refusal         = regexp.MustCompile(`(?s)^execution error at \(.*?:\d+:\d+\): (.*)`)
	// lead matches all that comes before the cause of a template's error, which may quote the user's values.
	lead = regexp.MustCompile(`(?s)^.*(?:parse error at \(.*?\):|executing ".*?" at <.*?>:|gotpl:\d+:)\s*`)
	// expression matches what a template was evaluating.
	expression = regexp.MustCompile(`executing "[^"]*" at <(\$?\w*\.[\w.]+)>:`)
)

// placed returns err's findings, with pos on those that have no place.
func placed(err error, pos doc.Pos) findings.List {
	return findings.Unreadable("The chart", err, pos)
}

// loadFinding places an error of Helm's loader in the file that it is about.
func loadFinding(files []file, err error) findings.Finding {
	cause := err.Error()
	dir := ""
	name := metadataFile
	line := 1
	for _, match := range subchartFailure.FindAllStringSubmatch(cause, -1) {
		dir += "charts/" + match[1] + "/"
	}
	cause = subchartFailure.ReplaceAllString(cause, "")
	if match := fileFailure.FindStringSubmatch(cause); match != nil {
		name = match[1]
		cause = cause[len(match[0]):]
	}
	if match := yamlFailure.FindStringSubmatch(cause); match != nil {
		line, _ = strconv.Atoi(match[1]) // The pattern takes only digits.
		cause = match[2]
	}
	for _, f := range files {
		if f.name == dir+name {
			return findings.Configf(doc.Pos{File: f.shown, Line: line}, "Helm cannot load this file: %s", text.Sentence(cause)).WithFix("correct the file")
		}
	}
	return findings.Configf(doc.Pos{}, "Helm cannot load the chart's %s%s: %s", dir, name, text.Sentence(cause)).WithFix("correct the chart")
}

// templateFinding places an error of Helm's engine at the innermost template that it names.
func (c *Chart) templateFinding(templates map[string][]byte, err error, valuesName string) findings.Finding {
	message := err.Error()
	var pos doc.Pos
	last := -1
	for name, data := range templates {
		for _, match := range regexp.MustCompile(`(?:^|[\s(])`+regexp.QuoteMeta(name)+`:(\d+)`).FindAllStringSubmatchIndex(message, -1) {
			if line, _ := strconv.Atoi(message[match[2]:match[3]]); match[0] > last {
				last = match[0]
				pos = c.at(data, line)
			}
		}
	}
	if match := refusal.FindStringSubmatch(message); match != nil {
		return findings.Configf(pos, "The chart refuses these values: %s", text.Sentence(match[1])).WithFixf("change %s as the chart asks", valuesName)
	}
	cause := text.Sentence(lead.ReplaceAllString(message, ""))
	if strings.HasPrefix(message, "parse error") {
		return findings.Configf(pos, "This template does not parse: %s", cause).WithFix("correct the template")
	}
	where := ""
	if all := expression.FindAllStringSubmatch(message, -1); all != nil {
		where = " at " + all[len(all)-1][1]
	}
	return findings.Configf(pos, "This template fails%s: %s", where, cause).WithFix("give it the values that it expects, or correct the template")
}
