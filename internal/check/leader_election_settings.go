package check

import (
	"slices"
	"strconv"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// An election is what a container's flags and variables say about leader election.
type election struct {
	// on and off are the setting that switches it. hint is any other, which suggests that it is on by default.
	on, off, hint *doc.Node
	// unknown says that a setting's value is out of sight.
	unknown bool
	// The lock's namespace, name and type are empty when they are left to the program.
	namespace, name, lock string
	namespaced            bool
}

// electionSettings sorts names, in lower case without separators, by their ending. A variable may have any prefix.
var electionSettings = struct{ off, on, namespace, name, lock []string }{
	off: []string{"disableleaderelection", "disableleaderelect", "noleaderelection", "noleaderelect", "electiondisabled", "electiondisable"},
	on: []string{
		"leaderelect", "leaderelection", "leaderelectionenabled", "leaderelectionenable", "leaderelectenabled", "leaderelectenable", "electleader",
	},
	namespace: []string{"namespace"},
	name:      []string{"electionid", "electid", "resourcename", "leasename", "lockname", "electionname"},
	lock:      []string{"resourcelock", "electiontype", "locktype"},
}

func readElection(w *workload, container *doc.Node) election {
	var e election
	for _, variable := range container.Get("env").Items() {
		if name := variable.Get("name").Str(); strings.Contains(name, "ELECT") || strings.Contains(name, "elect") {
			value, known := launchVariable(w, variable)
			value, expanded := launchValue(w, container, value)
			if value != "" || !known {
				e.set(launchFlag{name: name, value: value, at: variable}, known && expanded)
			}
		}
	}
	for flag := range launchFlags(container) {
		if strings.Contains(flag.name, "elect") || strings.Contains(flag.name, "Elect") {
			var known bool
			flag.value, known = launchValue(w, container, flag.value)
			e.set(flag, known)
		}
	}
	return e
}

func (e *election) set(flag launchFlag, known bool) {
	name := strings.ToLower(strings.Join(strings.FieldsFunc(flag.name, func(r rune) bool { return r == '-' || r == '_' || r == '.' }), ""))
	if !strings.Contains(name, "leader") && name != "electionid" {
		return
	}
	is := func(endings []string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
	}
	switch disables := is(electionSettings.off); {
	case disables || is(electionSettings.on):
		enabled, err := strconv.ParseBool(flag.value)
		if err != nil && flag.bare {
			// The next word is not this flag's.
			enabled = true
			err = nil
		}
		e.on = flag.at
		e.off = nil
		e.unknown = e.unknown || err != nil
		if enabled == disables {
			e.on = nil
			e.off = flag.at
		}
	case is(electionSettings.namespace):
		e.namespace = flag.value
		e.namespaced = flag.value != ""
		e.hint = flag.at
		e.unknown = e.unknown || !known
	case is(electionSettings.name) && known:
		e.name = flag.value
		e.hint = flag.at
	case is(electionSettings.lock):
		e.lock = flag.value
		e.hint = flag.at
		e.unknown = e.unknown || !known
	}
}

// An electionLock is a kind of object that candidates compete for.
type electionLock struct{ group, resource, kind string }

func (e *election) locks() []electionLock {
	var locks []electionLock
	for _, older := range []electionLock{{"", "configmaps", "ConfigMap"}, {"", "endpoints", "Endpoints"}} {
		if strings.HasPrefix(e.lock, older.resource) {
			locks = append(locks, older)
		}
	}
	if locks == nil || strings.HasSuffix(e.lock, "leases") {
		locks = append(locks, electionLock{"coordination.k8s.io", "leases", "Lease"})
	}
	return locks
}
