package report

// A Palette styles text for a terminal. The zero value leaves text as it is.
// Make users' text Printable first, as that would escape the styling too.
type Palette struct{ Colour bool }

// Added is for what is new, or went well.
func (p Palette) Added(text string) string { return p.style("32", text) }

// Removed is for what goes away.
func (p Palette) Removed(text string) string { return p.style("31", text) }

// Warning is for what deserves a second look.
func (p Palette) Warning(text string) string { return p.style("1;33", text) }

// Error is for what fails, or loses data.
func (p Palette) Error(text string) string { return p.style("1;31", text) }

// Bold is for headings.
func (p Palette) Bold(text string) string { return p.style("1", text) }

// Dim is for context.
func (p Palette) Dim(text string) string { return p.style("2", text) }

func (p Palette) style(code, text string) string {
	if !p.Colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
