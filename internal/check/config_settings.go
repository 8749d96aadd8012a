package check

import (
	"path"
	"strings"
)

// configSettings returns the settings that name a file or a folder in INI, TOML, YAML, JSON or nginx-like text.
func configSettings(text string) (paths []configPath) {
	list := "" // The key of the list whose items may follow.
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, " #")
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == ';' || strings.HasPrefix(line, "//") {
			continue
		}
		if key, opens := strings.CutSuffix(strings.TrimRight(line, " ["), ":"); opens {
			list = strings.Trim(key, `"'- `)
		}
		if !strings.Contains(line, "/") {
			continue
		}
		name := list
		for part := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == '{' }) {
			slash := strings.IndexByte(part, '/')
			if slash < 0 || slash > 0 && !strings.ContainsRune(" \t=\"'[", rune(part[slash-1])) {
				continue
			}
			if own := strings.Trim(part[:slash], " \t=:\"'-["); own != "" {
				name = own
			}
			if named, found := configSetting(name, strings.TrimRight(part[slash:], " \t;}]\"'")); found {
				paths = append(paths, named)
			}
		}
	}
	return paths
}

// configSetting reports whether a setting names something that the program reads.
func configSetting(name, value string) (configPath, bool) {
	named := configPath{by: name}
	if dir, base := path.Split(value); strings.Contains(base, "*") {
		value = dir
		named.pattern = base
	}
	named.file = configFileIn(strings.TrimSuffix(value, "/"))
	if name == "" || strings.ContainsAny(name, " #;") || named.file == "" || configIsOutput(name, named.file) {
		return named, false
	}
	reads := strings.HasSuffix(strings.ToLower(name), "file") || configSays(name, configInputWords) || configSays(name, []string{"files", "include"})
	named.folder = named.pattern != "" || strings.HasSuffix(value, "/") || !named.isFile()
	if named.folder {
		return named, reads || configSays(name, []string{"path", "dir", "directory", "folder"})
	}
	return named, reads || configIsTrust(named)
}
