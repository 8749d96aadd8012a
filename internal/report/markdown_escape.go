package report

import (
	"regexp"
	"strings"

	"sluice.dev/sluice/internal/text"
)

// Backslashes do not stop GitHub from linking @mentions, #refs and addresses. Only code does, so users' text goes in that.

var (
	// proseToken matches what a message already quotes as code, or else a word, and the punctuation after it.
	proseToken = regexp.MustCompile("(?:`([^` ][^`]*)`|(\\S+?))([.,;:]*)(?: +|$)")
	// plainWord matches what means nothing to Markdown or to GitHub. Digits among letters may make a commit or GH-1.
	plainWord = regexp.MustCompile(`^(\pL+(['-]\pL+)*|\d{1,3}(,\d{3})*)$`)
)

// prose keeps a sentence readable, with each word that is not plain as code.
func prose(text string) string {
	const longest = 1500
	var words []string
	for _, token := range proseToken.FindAllStringSubmatch(clipTo(text, longest), -1) {
		word := token[1] + token[2]
		if token[1] != "" || !plainWord.MatchString(word) {
			word = codeSpan(word)
		}
		words = append(words, word+token[3])
	}
	return strings.Join(words, " ")
}

func codeSpan(text string) string {
	text = clip(text)
	ticks := ticksBeyond(text, 1)
	if len(ticks) > 1 || text == "" {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

func fence(language, text string) string {
	ticks := ticksBeyond(text, 3)
	return ticks + language + "\n" + text + "\n" + ticks + "\n"
}

// ticksBeyond returns a run of backticks that text cannot close.
func ticksBeyond(text string, least int) string {
	ticks := strings.Repeat("`", least)
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	return ticks
}

// clip makes text one printable line of a length that can be read.
func clip(text string) string {
	const longest = 400
	return clipTo(text, longest)
}

func clipTo(line string, longest int) string {
	runes := []rune(Printable(line))
	if len(runes) > longest {
		return string(runes[:longest]) + "… (" + text.Count(len(runes)-longest, "more character") + ")"
	}
	return string(runes)
}
