package credential

import "strings"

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
func In(text string) string {
	if what := shapeIn(text); what != "" {
		return what
	}
	for line := range strings.Lines(text) {
		if what := settingIn(strings.TrimSpace(line)); what != "" {
			return what
		}
	}
	return ""
}

func shapeIn(text string) string {
	if len(text) < 20 {
		return ""
	}
	if _, body, found := strings.Cut(text, "PRIVATE KEY-----"); found && strings.Contains(body[min(len(body), 40):], "-----END") {
		return "a private key"
	}
	for _, shape := range tokenShapes {
		for before, after, found := strings.Cut(text, shape.prefix); found; before, after, found = strings.Cut(after, shape.prefix) {
			token := leadingName(after)
			startsWord := before == "" || !isNameByte(before[len(before)-1]) && before[len(before)-1] != '+'
			if startsWord && len(token) >= shape.length && strings.ContainsAny(token, "0123456789") {
				return shape.what
			}
		}
	}
	return ""
}

// settingIn looks at each NAME=VALUE, NAME: VALUE and URL in a line, which covers flags, YAML, JSON, INI and shell.
func settingIn(line string) string {
	if strings.HasPrefix(line, "#") || strings.HasPrefix(line, ";") || strings.HasPrefix(line, "//") {
		return ""
	}
	for i := range len(line) {
		switch before, after := line[:i], line[i+1:]; line[i] {
		case ':', '=':
			if address, isURL := strings.CutPrefix(after, "//"); isURL {
				if hasPassword(address) {
					return "a URL with a password"
				}
			} else if name := trailingName(strings.TrimRight(before, ` "'\`)); hintOf(name) != noHint && assigns(before, name, after) {
				return "a literal value for " + name
			}
		case ' ':
			// Without a separator only a flag, or Redis's directive, is told from prose.
			name := trailingName(before)
			if (strings.HasPrefix(name, "--") || name == "requirepass") && !strings.HasPrefix(after, "-") && assigns(before, name, after) {
				return "a literal value for " + name
			}
		}
	}
	return ""
}

// assigns reports whether the text after a name gives it a credential.
func assigns(before, name, after string) bool {
	if lead := strings.TrimSuffix(before, name); strings.HasSuffix(lead, "{") || strings.HasSuffix(lead, "/") || strings.HasSuffix(lead, ":") {
		return false // The name is part of ${PASSWORD:-}, of a path, or of an ARN.
	}
	after = strings.TrimLeft(after, ` \`)
	if after == "" || after[0] == '=' {
		return false
	}
	if quote := after[:1]; quote == `"` || quote == `'` {
		value, _, closed := strings.Cut(after[1:], quote)
		return closed && Named(name, strings.TrimSuffix(value, `\`))
	}
	value := after
	if end := strings.IndexAny(after, " \t;&\"'"); end >= 0 {
		value = after[:end]
	}
	rest := strings.TrimSpace(after[len(value):])
	isProse := after[0] != '-' && !strings.HasPrefix(name, "-") && rest != "" && isLower(rest[0]) && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
	isCode := strings.ContainsAny(value, "()[]") || strings.HasSuffix(value, ",") || strings.Contains(value, ".") && hintOf(value) != noHint
	return !isProse && !isCode && Named(name, value)
}

func hasPassword(address string) bool {
	if end := strings.IndexAny(address, "/ \"',"); end >= 0 {
		address = address[:end]
	}
	user, _, hasUser := strings.Cut(address, "@")
	_, password, _ := strings.Cut(user, ":")
	return hasUser && isLiteral(password)
}

func leadingName(text string) string {
	end := 0
	for end < len(text) && isNameByte(text[end]) {
		end++
	}
	return text[:end]
}

func trailingName(text string) string {
	start := len(text)
	for start > 0 && isNameByte(text[start-1]) {
		start--
	}
	return text[start:]
}
