package credential

import "bytes"

// HasLogin reports whether any URL in a text has a password. Unlike [In], it is fast enough for every file of a fleet.
func HasLogin(text []byte) bool {
	for {
		var found bool
		if _, text, found = bytes.Cut(text, []byte("://")); !found {
			return false
		}
		address := text
		if end := bytes.IndexAny(text, "/\n"); end >= 0 {
			address = text[:end]
		}
		if hasPassword(string(address)) {
			return true
		}
	}
}
