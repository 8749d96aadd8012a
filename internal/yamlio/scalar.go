package yamlio

import (
	"regexp"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

var floatSyntax = regexp.MustCompile(`^[-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?$`)

// resolve gives an unquoted scalar kubectl's meaning: YAML 1.1, without base 60 and with dates left as text.
// It reports false for infinity and NaN.
func resolve(text string) (value *doc.Node, finite bool) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return doc.Null(), true
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
		return doc.Bool(true), true
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
		return doc.Bool(false), true
	case ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF":
		return nil, false
	}
	if number := resolveNumber(text); number != nil {
		return number, true
	}
	return doc.String(text), true
}

func resolveNumber(text string) *doc.Node {
	if text[0] == '.' {
		return parseFloat(text)
	}
	if !isDigit(text[0]) && text[0] != '-' && text[0] != '+' {
		return nil
	}
	text = strings.ReplaceAll(text, "_", "")
	if i, err := strconv.ParseInt(text, 0, 64); err == nil {
		return doc.Int(i)
	}
	if u, err := strconv.ParseUint(text, 0, 64); err == nil {
		return doc.Float(float64(u))
	}
	if floatSyntax.MatchString(text) {
		return parseFloat(text)
	}
	return nil
}

func parseFloat(text string) *doc.Node {
	f, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil
	}
	return doc.Float(f)
}

// isPlain reports whether every YAML 1.1 and 1.2 reader takes text, unquoted, as this very string.
// It errs towards quotes.
func isPlain(text string) bool {
	if text == "" || !startsPlain(text) {
		return false
	}
	if isWord(text) {
		return true
	}
	previous := rune(0)
	for _, r := range text {
		if r == ' ' && previous == ':' || r == '#' && previous == ' ' || !isPrintable(r) {
			return false
		}
		previous = r
	}
	return previous != ':' && previous != ' '
}

// isWord reports whether text is visible ASCII with no colon, as nearly all keys and values are.
func isWord(text string) bool {
	for i := range len(text) {
		if c := text[i]; c <= ' ' || c > '~' || c == ':' {
			return false
		}
	}
	return true
}

func startsPlain(text string) bool {
	switch first := text[0]; {
	case isLetter(first):
		if len(text) > len("false") {
			return true
		}
		switch strings.ToLower(text) {
		case "y", "n", "yes", "no", "on", "off", "true", "false", "null":
			return false
		}
		return true
	case isDigit(first):
		// A unit such as Mi or ms holds a letter that no number or date does.
		return strings.ContainsAny(text, "ghijklmnqrsuvwyGHIJKLMNQRSUVWY")
	case first == '_':
		return len(text) > 1 && isLetter(text[1])
	case first == '-':
		flag := strings.TrimPrefix(text[1:], "-")
		return flag != "" && isLetter(flag[0])
	default:
		return first == '/' || first == '$' || strings.HasPrefix(text, "./")
	}
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isPrintable reports whether r can be seen, so that a reviewer reads what the cluster gets.
func isPrintable(r rune) bool {
	if r < 0x7f {
		return r >= ' '
	}
	return r != '\ufffd' && strconv.IsPrint(r)
}
