// Package page writes a diff, or a fleet's status, as one self-contained HTML page.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/diff"
	"sluice.dev/sluice/internal/report"
	"sluice.dev/sluice/internal/text"
)

var (
	//go:embed page.html
	layout string
	//go:embed shared.html
	sharedTemplates string
	//go:embed page.css
	style string
	//go:embed page.js
	script string
)

// unusual matches the characters that may be invisible, or reorder the text around them.
var unusual = regexp.MustCompile(`[^\t\n -~]+`)

// commandStart matches what a CI runner would obey in a page that a job prints.
var commandStart = regexp.MustCompile(`(?m)^([ \t]*)::`)

// A view is all that the template shows.
type view struct {
	frame
	Base, Headline string
	Tally          []mark
	Matrix         *matrix
	Sections       []*section
	// Omitted counts the entries that did not fit, and OmittedOrders the graphs.
	Omitted, OmittedOrders int
	Orders                 []order
	Sets                   []*scope
}

// A frame is the command that wrote a page, the page's style and script, and the policy that allows nothing else.
type frame struct {
	Command string
	Policy  string
	Style   template.CSS
	Script  template.JS
}

func newFrame(command, style, script string) frame {
	return frame{
		Command: command,
		Policy:  fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", hash(style), hash(script)),
		Style:   template.CSS(style),
		Script:  template.JS(script),
	}
}

// Write writes the page. The same report gives the same bytes. Sources may be nil.
func Write(w io.Writer, r *diff.Report, sources *report.Sources) error {
	v := view{frame: newFrame("diff", style, script), Base: r.Base, Matrix: newMatrix(r)}
	places := newScopes(v.Matrix)
	entries := newEntries(r, sources)
	changed := r.Objects()
	v.Headline = headline(r, len(changed))
	v.Tally = tally(changed, entries)
	v.Sections, v.Omitted = arrange(entries, v.Matrix, places)
	v.Orders, v.OmittedOrders = newOrders(r, places)
	v.Sets = places.listed
	return execute(w, layout, v)
}

// execute fills in a layout, and leaves nothing in it that could deceive a reader or command a CI runner.
func execute[V view | statusView](w io.Writer, layout string, v V) error {
	functions := template.FuncMap{"count": text.Count, "legend": legend, "phrases": phrases, "stateClass": stateClass}
	page, err := template.New("page").Funcs(functions).Parse(layout + sharedTemplates)
	if err != nil {
		return err
	}
	var html strings.Builder
	if err := page.Execute(&html, v); err != nil {
		return err
	}
	_, err = io.WriteString(w, inert(unusual.ReplaceAllStringFunc(html.String(), report.Printable)))
	return err
}

// inert is [report.Inert] with entities, which a browser shows as the text that they replace.
func inert(html string) string {
	html = commandStart.ReplaceAllString(html, "$1&#58;:")
	return strings.NewReplacer("##[", "##&#91;", "##vso[", "##vso&#91;").Replace(html)
}

// hash is how a Content-Security-Policy allows one inline element.
func hash(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func headline(r *diff.Report, objects int) string {
	all := len(r.Environments)
	failed := len(r.Named(diff.Failed))
	differing := all - failed - len(r.Named(diff.Unchanged))
	share := func(n int) string {
		if n == all {
			return text.Count(all, "environment")
		}
		return fmt.Sprintf("%d of %s", n, text.Count(all, "environment"))
	}
	var headline string
	switch {
	case all == 0:
		return "Nothing was compared"
	case failed == all:
		return share(failed) + " failed to render"
	case objects > 0:
		headline = text.Count(objects, "object") + " changed in " + share(differing)
	case differing > 0:
		headline = "Changes in " + share(differing) + ", but to no object"
	default:
		headline = "No changes in " + share(all-failed)
	}
	if failed > 0 {
		headline += fmt.Sprintf("; %d failed to render", failed)
	}
	return headline
}
