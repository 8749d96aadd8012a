package credential

import (
	"bytes"
	"strings"
)

// tokenShapes are the prefixes by which issuers mark their tokens, and the fewest characters that follow.
var tokenShapes = []struct {
	prefix string
	length int
	what   string
}{
	{"AKIA", 16, "an AWS access key"},
	{"AIza", 35, "a Google API key"},
	{"ghp_", 36, "a GitHub token"},
	{"gho_", 36, "a GitHub token"},
	{"ghs_", 36, "a GitHub token"},
	{"github_pat_", 40, "a GitHub token"},
	{"glpat-", 20, "a GitLab token"},
	{"xoxb-", 20, "a Slack token"},
	{"xoxp-", 20, "a Slack token"},
	{"hooks.slack.com/services/", 9, "a Slack webhook"},
	{"sk_live_", 20, "a Stripe key"},
	{"hvs.", 24, "a Vault token"},
	{"AGE-SECRET-KEY-", 50, "an age key"},
	{"eyJhbGciOi", 60, "a JSON web token"},
	{"Bearer ", 20, "a bearer token"},
}

// In describes the first likely credential in a value, a script or a configuration file, or returns "".
func In(text string) string { return find(text).what }

// Values returns the likely credentials in a text, for redaction.
func Values(text string) (values []string) {
	for found := find(text); found.value != ""; found = find(text) {
		values = append(values, found.value)
		text = strings.ReplaceAll(text, found.value, "*")
	}
	return values
}

// A match is a credential, and the words that describe it.
type match struct{ what, value string }

func find(text string) match {
	if found := shapeIn(text); found.what != "" {
		return found
	}
	for line := range strings.Lines(text) {
		if found := settingIn(strings.TrimSpace(line)); found.what != "" {
			return found
		}
	}
	return match{}
}

func shapeIn(text string) match {
	if len(text) < 20 {
		return match{}
	}
	if _, body, found := strings.Cut(text, "PRIVATE KEY-----"); found && strings.Contains(body[min(len(body), 40):], "-----END") {
		return match{"a private key", body[:strings.LastIndex(body, "-----END")]}
	}
	for _, shape := range tokenShapes {
		for before, after, found := strings.Cut(text, shape.prefix); found; before, after, found = strings.Cut(after, shape.prefix) {
			token := leadingName(after)
			startsWord := before == "" || !isNameByte(before[len(before)-1]) && before[len(before)-1] != '+'
			if startsWord && len(token) >= shape.length && strings.ContainsAny(token, "0123456789") {
				return match{shape.what, token}
			}
		}
	}
	return match{}
}

// settingIn looks at each NAME=VALUE, NAME: VALUE and URL in a line, which covers flags, YAML, JSON, INI and shell.
func settingIn(line string) match {
	if strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") || strings.HasPrefix(line, "//") {
		return match{}
	}
	for i := range len(line) {
		before := line[:i]
		after := line[i+1:]
		var name string
		switch line[i] {
		case ':', '=':
			if address, isURL := strings.CutPrefix(after, "//"); isURL {
				if password := passwordIn(address); password != "" {
					return match{"a URL with a password", password}
				}
			} else if key := trailingName(strings.TrimRight(before, ` "'\`)); hintOf(key) != noHint {
				name = key
			}
		case ' ':
			// Without a separator only a flag, or Redis's directive, is told from prose.
			if word := trailingName(before); (strings.HasPrefix(word, "--") || word == "requirepass") && !strings.HasPrefix(after, "-") {
				name = word
			}
		}
		if name == "" {
			continue
		}
		if value, isCredential := assigned(before, name, after); isCredential {
			return match{"a literal value for " + name, value}
		}
	}
	return match{}
}

// assigned returns the value that the text after a name gives it, and whether that is a credential.
func assigned(before, name, after string) (value string, isCredential bool) {
	if lead := strings.TrimSuffix(before, name); strings.HasSuffix(lead, "{") || strings.HasSuffix(lead, "/") || strings.HasSuffix(lead, ":") {
		return "", false // The name is part of ${PASSWORD:-}, of a path, or of an ARN.
	}
	after = strings.TrimLeft(after, ` \`)
	if after == "" || after[0] == '=' {
		return "", false
	}
	if quote := after[:1]; quote == `"` || quote == `'` {
		value, _, closed := strings.Cut(after[1:], quote)
		value = strings.TrimSuffix(value, `\`)
		return value, closed && Named(name, value)
	}
	value = after
	if end := strings.IndexAny(after, " \t;&\"'"); end >= 0 {
		value = after[:end]
	}
	rest := strings.TrimSpace(after[len(value):])
	isProse := after[0] != '-' && !strings.HasPrefix(name, "-") && rest != "" && isLower(rest[0]) && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
	isCode := strings.ContainsAny(value, "()[]") || strings.HasSuffix(value, ",") || strings.Contains(value, ".") && hintOf(value) != noHint
	return value, !isProse && !isCode && Named(name, value)
}

// passwordIn returns the literal password in what follows a URL's scheme, or "".
func passwordIn(address string) string {
	if end := strings.IndexAny(address, "/ \"',"); end >= 0 {
		address = address[:end]
	}
	user, _, hasUser := strings.Cut(address, "@")
	_, password, _ := strings.Cut(user, ":")
	if !hasUser || !isLiteral(password) {
		return ""
	}
	return password
}

func leadingName(text string) string {
	return text[:len(text)-len(strings.TrimLeftFunc(text, isNameRune))]
}

func trailingName(text string) string {
	return text[len(strings.TrimRightFunc(text, isNameRune)):]
}

// HasLogin reports whether any URL in a text has a password. Unlike [In], it is fast enough for every file of a fleet.
func HasLogin(text []byte) bool {
	for {
		_, rest, found := bytes.Cut(text, []byte("://"))
		if !found {
			return false
		}
		text = rest
		if end := bytes.IndexAny(rest, "/\n"); end >= 0 {
			rest = rest[:end]
		}
		if passwordIn(string(rest)) != "" {
			return true
		}
	}
}
