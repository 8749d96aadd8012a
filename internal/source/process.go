package source

import (
	"io"
	"log"
	"os"
	"regexp"
	"sync"

	"sigs.k8s.io/kustomize/kyaml/openapi"
)

// Kustomize keeps state in the process, so what guards that state has to be there too.
var (
	schemaUsers sync.RWMutex
	silenced    struct {
		sync.Mutex
		builds int
		stderr *os.File
		log    io.Writer
	}
)

// holdSchema keeps kyaml's one OpenAPI schema from changing under a build, and a build's own from outliving it.
func holdSchema(alone bool) (release func()) {
	if !alone {
		schemaUsers.RLock()
		openapi.Schema() // Some readers take no lock, so it must be loaded before any of them starts.
		return schemaUsers.RUnlock
	}
	schemaUsers.Lock()
	openapi.ResetOpenAPI()
	return func() {
		openapi.ResetOpenAPI()
		schemaUsers.Unlock()
	}
}

// silence hides kustomize's and Helm's notices, which they write straight to os.Stderr and the standard log.
// Code that took os.Stderr before the build still reaches the terminal.
func silence() (restore func()) {
	silenced.Lock()
	defer silenced.Unlock()
	silenced.builds++
	if silenced.builds == 1 {
		silenced.stderr = os.Stderr
		silenced.log = log.Writer()
		os.Stderr = nil // Writing to a nil file fails, and does nothing else.
		log.SetOutput(withoutNotices{silenced.log})
	}
	return func() {
		silenced.Lock()
		defer silenced.Unlock()
		silenced.builds--
		if silenced.builds == 0 {
			os.Stderr = silenced.stderr
			log.SetOutput(silenced.log)
		}
	}
}

// notice matches all that kustomize and Helm log, short of the last words of a log.Fatal.
var notice = regexp.MustCompile(`well-defined vars that were never replaced|Unexpected replacement type|[Ww]arning: |Skipping|\b(INFO|WARN|ERROR) `)

type withoutNotices struct{ to io.Writer }

func (w withoutNotices) Write(line []byte) (int, error) {
	if notice.Match(line) {
		return len(line), nil
	}
	return w.to.Write(line)
}
