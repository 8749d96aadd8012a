package check

import (
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/objects"
)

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
	own := ownSheetsOf(w, container)
	for _, source := range own.imports {
		if config := x.find("", "ConfigMap", w.Namespace(), source.configMap); config != nil {
			visit(importedSheet(config.Get("data"), source.prefix, own.variableNames), config)
		}
	}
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
func importedSheet(data *doc.Node, prefix string, variables []string) settingSheet {
	sheet := doc.Derive(data, importedAs(prefix), func() settingSheet {
		var all []containerSetting
		for _, field := range data.Fields() {
			all = append(all, containerSetting{name: prefix + field.Key, value: field.Value.Text(), source: fromVariable, at: field.Value})
		}
		return newSheet(all)
	})
	replaces := func(variable string) bool {
		key, prefixed := strings.CutPrefix(variable, prefix)
		return prefixed && data.Get(key) != nil
	}
	if !slices.ContainsFunc(variables, replaces) {
		return sheet
	}
	return newSheet(slices.DeleteFunc(slices.Clone(sheet.all), func(s containerSetting) bool { return slices.Contains(variables, s.name) }))
}

// ownSheets holds what is written in a container itself.
type ownSheets struct {
	variables, arguments settingSheet
	// readsConfigMap says that some variables are missing, since their values are in ConfigMaps.
	readsConfigMap bool
	imports        []configImport
	variableNames  []string
}

// A configImport is a ConfigMap that envFrom makes variables of.
type configImport struct{ configMap, prefix string }

// inNamespace is the namespace that a container's variables expand to.
type inNamespace string

func ownSheetsOf(w *workload, container *doc.Node) *ownSheets {
	inAnyNamespace := doc.Derive(container, topic("own settings"), func() *ownSheets {
		if container.Get("env").Holds("metadata.namespace") {
			return nil
		}
		return readOwnSheets(w, container)
	})
	if inAnyNamespace != nil {
		return inAnyNamespace
	}
	return doc.Derive(container, inNamespace(w.Namespace()), func() *ownSheets { return readOwnSheets(w, container) })
}

func readOwnSheets(w *workload, container *doc.Node) *ownSheets {
	own := &ownSheets{arguments: newSheet(argumentSettings(w, container))}
	for _, source := range container.Get("envFrom").Items() {
		if name := source.Get("configMapRef", "name").Str(); name != "" {
			own.imports = append(own.imports, configImport{name, source.Get("prefix").Str()})
		}
	}
	var variables []containerSetting
	for _, variable := range container.Get("env").Items() {
		own.variableNames = append(own.variableNames, variable.Get("name").Str())
		if variable.Get("valueFrom", "configMapKeyRef") != nil {
			own.readsConfigMap = true
		} else if at := variable.Get("value"); at != nil {
			variables = append(variables, variableSetting(w, container, variable, at))
		}
	}
	own.variables = newSheet(variables)
	return own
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
