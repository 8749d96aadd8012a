package redact

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/credential"
)

var (
	// setting splits a line into what leads up to a value, the name in that, and the value.
	setting = regexp.MustCompile(`^([\s#;/"'-]*(?:export )?([\w.-]+)["']?\s*[:=]\s*)(.*)$`)
	// element matches an XML element that holds only text.
	element = regexp.MustCompile(`<([\w.:-]+)[^<>]*>([^<>]+)</`)
	// login matches a credential that a command sends with a request.
	login = regexp.MustCompile(`(?i:authorization)\\?["']?[:= ]+\\?["']?(?i:basic|bearer|token) +\w|\bcurl\b.* (-u|--user) ?["']?[^\s:]+:\w`)
	// encodedPEM matches base64 that starts with "-----BEGIN".
	encodedPEM = regexp.MustCompile(`LS0tLS1CRUdJTi[A-Za-z0-9+/]{26}`)
	// pointer matches a value that only says where a credential is, or whether there is one.
	pointer = regexp.MustCompile(`^["']?(|true|false|null|/[a-z./_-]+|\$[({][\w.]+[)}]|\{\{.*\}\}|[{\[])["']?,?$`)
)

// Replace puts the placeholder in place of each of values in text, and keeps the number of lines.
func Replace(text string, values ...string) string {
	values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" || !strings.Contains(text, value) })
	// The longest goes first, since a shorter one may be a part of it.
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	for _, value := range values {
		text = strings.ReplaceAll(text, value, Placeholder+strings.Repeat("\n"+Placeholder, strings.Count(value, "\n")))
	}
	return text
}

// Text redacts a script, a configuration file or a log line by line, and keeps the number of lines.
func (r *Redactor) Text(text string) string {
	lines := strings.Split(Replace(text, r.known.in(text)...), "\n")
	var inKey bool
	var lastName, heading string
	blockIndent := -1
	for i, line := range lines {
		indent := len(line) - len(strings.TrimLeft(line, " \t"))
		inKey = inKey || strings.Contains(line, "PRIVATE KEY") && strings.Contains(line, "-----BEGIN")
		if inKey || blockIndent >= 0 && (indent > blockIndent || line == "") {
			lines[i] = Placeholder
			inKey = inKey && !strings.Contains(line, "-----END")
			continue
		}
		lead, name, rest := splitSetting(line, &heading)
		switch name {
		case "name":
			lastName = strings.Trim(rest, `"',`)
		case "value":
			name = lastName
		}
		blockIndent = -1
		switch {
		case isCredential(name, rest) && strings.Trim(rest, "|>+-") == "":
			blockIndent = indent
		case isCredential(name, rest):
			lines[i] = lead + Placeholder
		case !holdsCredential(line):
		case !holdsCredential(lead) && len(lines) > 1:
			lines[i] = lead + Placeholder
		default:
			lines[i] = Placeholder
		}
	}
	return strings.Join(lines, "\n")
}

// splitSetting returns what leads up to a line's value, its name, and the value. A list's item, or a value on
// a line of its own, is named by heading: the last name that had no value, which this keeps up to date.
func splitSetting(line string, heading *string) (lead, name, value string) {
	var match []string
	if strings.ContainsAny(line, ":=") {
		match = setting.FindStringSubmatch(line)
	}
	if match != nil {
		value = strings.Trim(match[3], "\r ")
		*heading = ""
		if value == "" {
			*heading = match[2]
		}
		return match[1], match[2], value
	}
	if item := strings.TrimLeft(line, " \t-"); *heading != "" && len(item) < len(line) {
		return line[:len(line)-len(item)], *heading, strings.Trim(item, "\r \"'")
	}
	return "", "", ""
}

// isCredential goes by the name alone where that is enough, since a password may look like anything.
func isCredential(name, text string) bool {
	return credential.Named(name, text) || credential.Named(strings.TrimSuffix(name, "s"), text) ||
		credential.Named(name, "anything") && !pointer.MatchString(strings.TrimSpace(text))
}

// holdsCredential reports whether a line has one anywhere in it.
func holdsCredential(line string) bool {
	isKey := func(encoded string) bool {
		plain, _ := base64.StdEncoding.DecodeString(encoded) // The pattern matches only base64.
		return strings.Contains(string(plain), "PRIVATE")
	}
	isSecretElement := func(match []string) bool { return isCredential(match[1], match[2]) }
	// The patterns are slow, so each is tried only on a line with text that it needs.
	mayLogIn := strings.Contains(line, " ") && (strings.Contains(line, "curl") || strings.Contains(strings.ToLower(line), "authorization"))
	return credential.In(strings.TrimLeft(line, " \t#;/")) != "" || mayLogIn && login.MatchString(line) ||
		strings.Contains(line, "LS0tLS1") && slices.ContainsFunc(encodedPEM.FindAllString(line, -1), isKey) ||
		strings.Contains(line, "</") && slices.ContainsFunc(element.FindAllStringSubmatch(line, -1), isSecretElement)
}
