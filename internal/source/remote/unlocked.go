package remote

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"sluice.dev/sluice/internal/atomicfile"
	"sluice.dev/sluice/internal/cache"
	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/source/lockfile"
)

// Unavailable marks the finding for a source that may well exist, but could not be had from here. It is no rule: a caller of [Unlocked] takes it out.
const Unavailable findings.Rule = "unavailable"

// lookUpAgainAfter is how long the answer for a branch, a tag or a range of versions is used before upstream is asked again.
const lookUpAgainAfter = time.Hour

// An absentError says that upstream answered, and does not have what was asked for.
type absentError struct{ error }

// lookups stands in for a lock: a folder that holds what each name last resolved to.
type lookups struct {
	dir     string
	offline bool
}

// Unlocked supplies sources as an agent would see them, with no project and no lock. It fetches each once, and keeps it.
// With offline set it fetches nothing. It never reads a repository on this machine.
func Unlocked(ctx context.Context, offline bool) Upstream {
	r := &Resolver{ctx: ctx, store: store{cache.Dir("sources")}, lookups: &lookups{cache.Dir("lookups-1"), offline}}
	r.lock = func() (lockfile.Lock, error) { return lockfile.Lock{}, nil }
	return Upstream{foreign{r}}
}

// latest returns a source as it was last seen, or else as it is now.
func (r *Resolver) latest(name string, fetch fetch) (content, error) {
	pin, age := r.lookups.read(name)
	data, kept := r.store.get(pin.Digest)
	isExact := pin.Revision != "" && (strings.HasSuffix(name, "#"+pin.Revision) || strings.HasSuffix(name, "@"+pin.Revision))
	switch {
	case kept && (isExact || r.lookups.offline || age < lookUpAgainAfter):
		return content{data, pin}, nil
	case r.lookups.offline:
		return content{}, asUnavailable(findings.Configf(doc.Pos{}, "%s is not in the cache, and --offline fetches nothing.", name))
	}
	fresh, revision, err := fetch("")
	_, absent := errors.AsType[absentError](err)
	switch {
	case absent:
		return content{}, unreachable(name, err).WithFix("correct the name or the version")
	case err != nil && kept:
		return content{data, pin}, nil
	case err != nil:
		return content{}, asUnavailable(unreachable(name, err))
	}
	pin = lockfile.Pin{Revision: revision, Digest: digestOf(fresh)}
	if r.store.put(pin.Digest, fresh) == nil {
		r.lookups.write(name, pin)
	}
	return content{fresh, pin}, nil
}

func asUnavailable(finding findings.Finding) findings.Finding {
	finding.Rule = Unavailable
	return finding
}

func (l *lookups) file(name string) string { return store{l.dir}.file(digestOf([]byte(name))) }

// read returns the zero pin for a name that it does not know.
func (l *lookups) read(name string) (pin lockfile.Pin, age time.Duration) {
	info, err := os.Stat(l.file(name))
	if err != nil || l.dir == "" {
		return pin, 0
	}
	text, err := os.ReadFile(l.file(name))
	if err != nil || json.Unmarshal(text, &pin) != nil {
		return lockfile.Pin{}, 0
	}
	return pin, time.Since(info.ModTime())
}

// write does what it can: an answer that is not kept is only asked for again.
func (l *lookups) write(name string, pin lockfile.Pin) {
	text, err := json.Marshal(pin)
	if err == nil && l.dir != "" && os.MkdirAll(filepath.Dir(l.file(name)), 0o755) == nil {
		_ = atomicfile.Write(l.file(name), text, atomicfile.Options{Mode: 0o600, NoSync: true})
	}
}
