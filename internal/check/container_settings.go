package check

import (
	"slices"
	"strings"
	"unicode"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

// A containerSetting is one variable, flag, argument, or line of a mounted ConfigMap. Secrets are never read.
type containerSetting struct {
	// name is "" for an argument that is not a flag.
	name, value string
	source      settingSource
	// holder is the workload or the ConfigMap in which it is written, at that node.
	holder *objects.Object
	at     *doc.Node
}

type settingSource int

const (
	fromVariable settingSource = iota
	fromArgument
	// fromScript is a word of a script of several lines, which may start any number of programs.
	fromScript
	fromFile
)

func (s containerSetting) word() string { return settingWord(s.name) }

// settingWord returns a name in lower case and without punctuation, so that --http-port and HTTP_PORT are one.
func settingWord(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || r == '_' || r == '.' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// settingsOf returns what a container is told, as far as the manifests show.
func (x *index) settingsOf(w *workload, container *doc.Node) []containerSetting {
	key := settingsKey{w, container}
	settings, read := x.settings[key]
	if !read {
		x.eachSheet(w, container, func(sheet settingSheet, holder *objects.Object) { settings = appendHeld(settings, sheet.all, holder) })
		x.settings[key] = settings
	}
	return settings
}

type settingsKey struct {
	workload  *workload
	container *doc.Node
}

// splitSettingLine reads "name: value", "name = value" and "name value;". A comment has neither part.
func splitSettingLine(line string) (name, value string) {
	line, _, _ = strings.Cut(line, " #")
	line = strings.Trim(line, " \t\r\n,-")
	if line == "" || line[0] == '#' || line[0] == ';' || strings.HasPrefix(line, "//") {
		return "", ""
	}
	end := strings.IndexAny(line, " \t=")
	if end < 0 {
		return "", line
	}
	return strings.Trim(line[:end], `"':`), strings.Trim(line[end:], " \t=:\"';")
}

// settingsText returns a container's command, variables and mounted files as one text, in lower case, with single spaces and no quotes or comments.
func (x *index) settingsText(w *workload, container *doc.Node) string {
	words := strings.Fields(objects.CommandLine(container))
	for _, variable := range container.Get("env").Items() {
		words = append(words, variable.Get("name").Str()+"="+variable.Get("value").Str())
	}
	for _, file := range x.mountedFiles(w, container) {
		for line := range strings.Lines(file.content) {
			line, _, _ = strings.Cut(line, "#")
			words = append(words, strings.Fields(line)...)
		}
	}
	return strings.ToLower(strings.NewReplacer(`"`, "", "'", "").Replace(strings.Join(words, " ")))
}

func (x *index) maySetVariable(w *workload, container *doc.Node, name string) bool {
	if container.Get("env").Find("name", name) != nil {
		return true
	}
	for _, source := range container.Get("envFrom").Items() {
		id := providedID("", "ConfigMap", w.Namespace(), source.Get("configMapRef", "name").Str())
		if secret := source.Get("secretRef", "name"); secret != nil {
			id = providedID("", "Secret", w.Namespace(), secret.Str())
		}
		if held, found := x.provided().provide(id); !found || held.mayHold(strings.TrimPrefix(name, source.Get("prefix").Str())) {
			return true
		}
	}
	// A script may set or unset it.
	return slices.ContainsFunc(x.settingsOf(w, container), func(s containerSetting) bool {
		return s.source != fromVariable && (s.name == name || s.name == "unset" && strings.Contains(s.value, name) || containsAny(s.value, name+"=", "unset "+name))
	})
}
