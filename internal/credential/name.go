// Package credential recognises likely passwords, tokens and keys, by their names and by their shapes.
// It holds every such name and shape: the plaintext-secret rule and all redaction ask it.
package credential

import (
	"regexp"
	"slices"
	"strings"
)

// A hint is how strongly a name says that its value is a credential.
type hint uint8

const (
	noHint hint = iota
	// weakHint names, such as tlsSecret, as often hold the name of a Secret or of one of its keys.
	weakHint
	strongHint
)

var (
	passwordEndings = []string{"password", "passwd", "passphrase", "requirepass", "masterauth"}
	secretOwners    = []string{"client", "jwt", "app", "api", "shared", "session", "cookie", "signing", "hmac", "consumer"}
	keyOwners       = []string{"secret", "secretaccess", "api", "private", "encryption", "master", "license", "signing", "account", "fernet"}
	// unsetWords are switches, and what a schema or a template has in place of a value.
	unsetWords = []string{
		"true", "false", "yes", "no", "on", "off", "none", "null", "nil", "0", "1", "auto", "enabled", "disabled",
		"required", "optional", "string", "str", "redacted", "placeholder",
	}
	// referencePrefixes start a path, a variable, or a pointer into a secret store.
	referencePrefixes = []string{
		"$", "/", "./", "../", "~", "<", "%", "{", "[", "(", "!", "*", "&", "@", "#", "|", ">", "`", "\\", "__",
		"file:", "env:", "vault:", "secret:", "arn:", "ref+", "os.environ", "process.env", "ENC[", "projects/",
	}
)

var (
	// suggestive matches the names that may hold a credential, whatever their value looks like.
	suggestive = regexp.MustCompile(`(?i)passw|secret|token|credential|^stringData$|(access|user).?key`)
	// pointing matches the names that only say where a credential is, even if they are suggestive.
	pointing = regexp.MustCompile(`(Name|Ref|From|Path|File|[_-](?i:name|path|file))$|^(secretname|imagePullSecrets)$|[sS]erviceAccountToken$`)
)

// Suggests reports whether a name, or a path of names, leads to what may be a credential. It is far wider than [Named],
// for text that is cheap to leave out. It holds for db.password and token.value, but not for secret.secretName.
func Suggests(path string) (suggests bool) {
	for name := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' || !isNameRune(r) }) {
		suggests = !pointing.MatchString(name) && (suggests || hintOf(name) != noHint || suggestive.MatchString(name))
	}
	// However a repository's URL is mistyped, it may hold a token.
	return suggests || endsInAny(path, "auth", "authorization", "sshkey") || strings.Contains(path, "git.url")
}

// InSecret reports whether a Secret's entry is a password, token or key, rather than a user's or a host's name.
func InSecret(key, value string) bool {
	lower := strings.ToLower(key)
	return Suggests(key) || strings.Contains(lower, "pass") || strings.Contains(lower, "key") || Named("token", value)
}

// Named reports whether a setting of this name and value is likely to be a credential.
func Named(name, value string) bool {
	if _, isHeader := cutWord(name, "authorization"); isHeader {
		scheme, token, _ := strings.Cut(value, " ")
		return (strings.EqualFold(scheme, "basic") || strings.EqualFold(scheme, "bearer")) && isLiteral(token)
	}
	switch hintOf(name) {
	case strongHint:
		return isLiteral(value)
	case weakHint:
		return isLiteral(value) && looksRandom(value)
	default:
		return false
	}
}

func hintOf(name string) hint {
	for _, ending := range passwordEndings {
		if rest, found := cutWord(name, ending); found {
			if endsInAny(rest, "existing", "forgot", "reset", "change") {
				return noHint
			}
			return strongHint
		}
	}
	if rest, found := cutWord(name, "secret"); found {
		return strongIf(endsInAny(rest, secretOwners...))
	}
	if rest, found := cutWord(name, "token"); found {
		return strongIf(endsInAny(rest, "api", "auth", "access", "admin", "bot", "root"))
	}
	if rest, found := cutWord(name, "key"); found && endsInAny(rest, keyOwners...) {
		return strongIf(name != "secretKey" && !endsInAny(rest, "passwordsecret", "private", "account") && !strings.HasSuffix(name, "SecretKey"))
	}
	for _, short := range []string{"pass", "pwd", "pw"} {
		// These must be words of their own, unlike in bypass, and nginx's proxy_pass names a server.
		if rest, found := cutWord(name, short); found && rest != "" && !endsInAny(rest, "proxy", "cgi", "wsgi", "grpc") {
			if first := name[len(name)-len(short)]; len(rest)+len(short) < len(name) || isUpper(first) && isLower(rest[len(rest)-1]) {
				return strongHint
			}
		}
	}
	return noHint
}

func strongIf(strong bool) hint {
	if strong {
		return strongHint
	}
	return weakHint
}

// cutWord removes a last word, in any case, and the separator before it.
func cutWord(name, word string) (rest string, found bool) {
	start := len(name) - len(word)
	for i := len(word) - 1; i >= 0; i-- {
		if start < 0 || name[start+i]|0x20 != word[i] {
			return "", false
		}
	}
	return strings.TrimRight(name[:start], "_-."), true
}

func endsInAny(name string, words ...string) bool {
	name = strings.ToLower(strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == '.' {
			return -1
		}
		return r
	}, name))
	return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(name, word) })
}

// isLiteral reports whether value is the thing itself, and not a switch or a way to get it.
func isLiteral(value string) bool {
	value = strings.TrimSpace(value)
	isVariableName := strings.Contains(value, "_") && strings.Trim(value, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
	return len(value) > 2 && !isVariableName && !strings.ContainsAny(value, " \n") &&
		!slices.Contains(unsetWords, strings.ToLower(value)) &&
		!slices.ContainsFunc(referencePrefixes, func(prefix string) bool { return strings.HasPrefix(value, prefix) }) &&
		!slices.ContainsFunc([]string{"$(", "${", "{{", "://"}, func(mark string) bool { return strings.Contains(value, mark) })
}

// looksRandom reports whether value has a long run of mixed letters and digits, which a name seldom has.
func looksRandom(value string) bool {
	for run := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == '-' || r == '_' || r == '.' }) {
		hasDigit := strings.ContainsAny(run, "0123456789")
		mixedCase := run != strings.ToLower(run)
		// Ten lower-case characters are the hash that a generator adds to a Secret's name.
		if hasDigit && strings.Trim(run, "0123456789") != "" && (len(run) >= 12 || len(run) >= 8 && mixedCase) {
			return true
		}
	}
	return false
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }

func isNameRune(r rune) bool { return r <= 'z' && isNameByte(byte(r)) }

func isNameByte(c byte) bool {
	return isLower(c) || isUpper(c) || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'
}
