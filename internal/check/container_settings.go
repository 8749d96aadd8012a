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

// A settingSheet holds the settings that one node gives. Environments share it, so its settings name no holder.
type settingSheet struct {
	all []containerSetting
	// network holds those that [isNetworkSetting].
	network []containerSetting
}

func newSheet(all []containerSetting) settingSheet {
	sheet := settingSheet{all: all}
	for _, setting := range all {
		if isNetworkSetting(setting) {
			sheet.network = append(sheet.network, setting)
		}
	}
	return sheet
}

func appendHeld(settings, more []containerSetting, holder *objects.Object) []containerSetting {
	for _, setting := range more {
		setting.holder = holder
		settings = append(settings, setting)
	}
	return settings
}

// eachSheet visits a container's variables, arguments and files, in that order, with the object in which they are written.
func (x *index) eachSheet(w *workload, container *doc.Node, visit func(sheet settingSheet, holder *objects.Object)) {
	for _, source := range container.Get("envFrom").Items() {
		if config := x.find("", "ConfigMap", w.Namespace(), source.Get("configMapRef", "name").Str()); config != nil {
			visit(importedSheet(config.Get("data"), source.Get("prefix").Str(), container.Get("env")), config)
		}
	}
	own := ownSheetsOf(w, container)
	if own.readsConfigMap {
		for _, variable := range container.Get("env").Items() {
			if at, holder := x.valueOfVariable(w, variable); at != nil {
				visit(newSheet([]containerSetting{variableSetting(w, container, variable, at)}), holder)
			}
		}
	} else {
		visit(own.variables, w.Object)
	}
	visit(own.arguments, w.Object)
	for _, mount := range configMountsOf(w.pod, container) {
		if config := x.find("", "ConfigMap", w.Namespace(), mount.volume.Get("configMap", "name").Str()); config != nil {
			visit(mountedSheet(config.Get("data"), mount), config)
		}
	}
}

// importedAs is the prefix under which envFrom makes variables of a ConfigMap's data.
type importedAs string

// importedSheet leaves out the keys that the container's own variables replace.
func importedSheet(data *doc.Node, prefix string, variables *doc.Node) settingSheet {
	sheet := doc.Derive(data, importedAs(prefix), func() settingSheet {
		var all []containerSetting
		for _, field := range data.Fields() {
			all = append(all, containerSetting{name: prefix + field.Key, value: field.Value.Text(), source: fromVariable, at: field.Value})
		}
		return newSheet(all)
	})
	replaces := func(variable *doc.Node) bool {
		key, prefixed := strings.CutPrefix(variable.Get("name").Str(), prefix)
		return prefixed && data.Get(key) != nil
	}
	if !slices.ContainsFunc(variables.Items(), replaces) {
		return sheet
	}
	return newSheet(slices.DeleteFunc(slices.Clone(sheet.all), func(s containerSetting) bool { return variables.Find("name", s.name) != nil }))
}

// ownSheets holds what is written in a container itself. If readsConfigMap, some variables are missing.
type ownSheets struct {
	variables, arguments settingSheet
	readsConfigMap       bool
}

// inNamespace is the namespace that a container's variables may expand to, or "" if none does.
type inNamespace string

func ownSheetsOf(w *workload, container *doc.Node) *ownSheets {
	var key inNamespace
	if holdsOf(container, "names its namespace", func(c *doc.Node) bool { return c.Get("env").Holds("metadata.namespace") }) {
		key = inNamespace(w.Namespace())
	}
	return doc.Derive(container, key, func() *ownSheets {
		own := &ownSheets{arguments: newSheet(argumentSettings(w, container))}
		var variables []containerSetting
		for _, variable := range container.Get("env").Items() {
			if variable.Get("valueFrom", "configMapKeyRef") != nil {
				own.readsConfigMap = true
			} else if at := variable.Get("value"); at != nil {
				variables = append(variables, variableSetting(w, container, variable, at))
			}
		}
		own.variables = newSheet(variables)
		return own
	})
}

// valueOfVariable returns where a variable's value is written, or nil.
func (x *index) valueOfVariable(w *workload, variable *doc.Node) (at *doc.Node, holder *objects.Object) {
	ref := variable.Get("valueFrom", "configMapKeyRef")
	if ref == nil {
		return variable.Get("value"), w.Object
	}
	config := x.find("", "ConfigMap", w.Namespace(), ref.Get("name").Str())
	if config == nil {
		return nil, nil
	}
	return config.Get("data", ref.Get("key").Str()), config
}

func variableSetting(w *workload, container, variable, at *doc.Node) containerSetting {
	value, _ := launchValue(w, container, at.Text())
	return containerSetting{name: variable.Get("name").Str(), value: value, source: fromVariable, at: at}
}

func argumentSettings(w *workload, container *doc.Node) (settings []containerSetting) {
	add := func(name, value string, at *doc.Node) {
		source := fromArgument
		if strings.Contains(strings.TrimSpace(at.Str()), "\n") {
			source = fromScript
		}
		value, _ = launchValue(w, container, value)
		settings = append(settings, containerSetting{name: name, value: value, source: source, at: at})
	}
	for flag := range launchFlags(container) {
		add(flag.name, flag.value, flag.at)
	}
	for _, item := range argvOf(container) {
		if !strings.HasPrefix(item.Str(), "-") {
			add("", item.Text(), item)
		}
	}
	return settings
}

// maxSettingsFile leaves out dashboards and other large files, which hold data and not settings.
const maxSettingsFile = 32 << 10

// mountedAs says which keys of a ConfigMap's data a mount shows: those of some items, as JSON, or else the one of a subPath, or all.
type mountedAs struct{ items, subPath string }

func mountedSheet(data *doc.Node, mount configMount) settingSheet {
	items := mount.volume.Get("configMap", "items")
	key := mountedAs{subPath: mount.subPath}
	if items.Len() > 0 {
		key = mountedAs{items: items.String()}
	}
	return doc.Derive(data, key, func() settingSheet {
		var all []containerSetting
		for _, file := range data.Fields() {
			mounted := items.Find("key", file.Key) != nil || items.Len() == 0 && (mount.subPath == "" || mount.subPath == file.Key)
			if !mounted || len(file.Value.Str()) > maxSettingsFile {
				continue
			}
			for line := range strings.Lines(file.Value.Str()) {
				if name, value := splitSettingLine(line); name != "" || value != "" {
					all = append(all, containerSetting{name: name, value: value, source: fromFile, at: file.Value})
				}
			}
		}
		return newSheet(all)
	})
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
