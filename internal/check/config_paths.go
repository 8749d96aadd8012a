package check

import (
	"path"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
)

// A configPath is a file that a container is told to read.
type configPath struct {
	file string
	// by is the flag, variable or setting that names it, or "" for a plain argument.
	by string
	at *doc.Node
	// scripted says that a shell runs the words, and may test for the file or make it first.
	scripted, variable bool
	// folder says that a setting names a folder, and pattern which of its files are read.
	folder  bool
	pattern string
}

// configPaths returns the files that a container's arguments and variables name, each once.
func (p *providers) configPaths(w *workload, c *doc.Node) (paths []configPath) {
	if !p.mayNamePath(w, c) {
		return nil
	}
	add := func(named configPath, value string) {
		for file := range strings.SplitSeq(value, ",") {
			named.file = configFileIn(file)
			if named.file != "" && !configIsOutput(named.by, named.file) && !slices.ContainsFunc(paths, func(other configPath) bool { return other.file == named.file }) {
				paths = append(paths, named)
			}
		}
	}
	variables := c.Get("env").Items()
	flag := ""
	words := func(at *doc.Node, text string, variable bool) {
		scripted := strings.ContainsAny(text, " \n")
		for word := range strings.FieldsSeq(text) {
			by := flag
			value := strings.Trim(word, `"';`)
			flag = ""
			if strings.HasPrefix(value, "-") {
				var joined bool
				by, value, joined = strings.Cut(value, "=")
				if !joined {
					flag = by
					continue
				}
			}
			// In a script, a bare path may as well be an operand of test, cp or rm.
			if by != "" || !scripted {
				if dir := c.Get("workingDir").Str(); dir != "" && path.Ext(value) != "" && strings.HasPrefix(value, "./") {
					value = path.Join(dir, value)
				}
				add(configPath{by: by, at: at, scripted: scripted, variable: variable}, value)
			}
		}
	}
	for _, field := range []string{"command", "args"} {
		for _, at := range c.Get(field).Items() {
			words(at, p.expandVariables(w, c, at.Str(), len(variables)), false)
		}
	}
	for i, variable := range variables {
		switch value := p.variableValue(w, c, i); {
		case !strings.Contains(value, "/"):
		case strings.HasPrefix(value, "-"):
			flag = ""
			words(variable, value, true)
		default:
			add(configPath{by: variable.Get("name").Str(), at: variable, variable: true}, value)
		}
	}
	for _, from := range c.Get("envFrom").Items() {
		for _, field := range p.configData(w, from.Get("configMapRef")).Fields() {
			if name := from.Get("prefix").Str() + field.Key; strings.HasPrefix(field.Value.Str(), "/") && c.Get("env").Find("name", name) == nil {
				add(configPath{by: name, at: from, variable: true}, field.Value.Str())
			}
		}
	}
	return paths
}

// mayNamePath is false if no argument or variable of a container has a slash.
func (p *providers) mayNamePath(w *workload, c *doc.Node) bool {
	saysPath := func(c *doc.Node) bool {
		return slices.ContainsFunc([]string{"command", "args", "env"}, func(field string) bool { return saysAny(c.Get(field), "/") })
	}
	importsPath := func(from *doc.Node) bool { return hasSlash(p.configData(w, from.Get("configMapRef"))) }
	return holdsOf(c, "has a slash in a setting", saysPath) || w.readsConfigMapKeys() || slices.ContainsFunc(c.Get("envFrom").Items(), importsPath)
}

func hasSlash(data *doc.Node) bool {
	return holdsOf(data, "has a slash", func(data *doc.Node) bool { return saysAny(data, "/") })
}

func (p *providers) configData(w *workload, ref *doc.Node) *doc.Node {
	if ref != nil {
		if o := p.find("", "ConfigMap", w.Namespace(), ref.Get("name").Str()); o != nil {
			return o.Get("data")
		}
	}
	return nil
}

// variableValue returns the value of a container's variable number i, or "" if it is not known.
// A value may refer only to earlier variables.
func (p *providers) variableValue(w *workload, c *doc.Node, i int) string {
	return p.expandVariables(w, c, p.statedValue(w, c.Get("env").Items()[i]), i)
}

func (p *providers) statedValue(w *workload, variable *doc.Node) string {
	if ref := variable.Get("valueFrom", "configMapKeyRef"); ref != nil {
		return p.configData(w, ref).Get(ref.Get("key").Str()).Str()
	}
	return variable.Get("value").Str()
}

// maxConfigExpansions bounds the work on variables that are built from each other.
const maxConfigExpansions = 32

// expandVariables replaces $(NAME) from the container's first variables, and leaves what is not known.
func (p *providers) expandVariables(w *workload, c *doc.Node, text string, first int) string {
	budget := maxConfigExpansions
	var expand func(text string, first int) string
	expand = func(text string, first int) string {
		before, rest, opens := strings.Cut(text, "$(")
		name, after, closes := strings.Cut(rest, ")")
		budget--
		if !opens || !closes || budget < 0 || strings.HasSuffix(before, "$") {
			return text
		}
		value, i := p.lookUpVariable(w, c, name, first)
		if value == "" {
			return before + "$(" + name + ")" + expand(after, first)
		}
		return before + expand(value, i) + expand(after, first)
	}
	return expand(text, first)
}

// lookUpVariable returns a variable's stated value, and the number of variables that it may refer to.
func (p *providers) lookUpVariable(w *workload, c *doc.Node, name string, first int) (string, int) {
	for i, variable := range slices.Backward(c.Get("env").Items()[:first]) {
		if variable.Get("name").Str() == name {
			return p.statedValue(w, variable), i
		}
	}
	for _, from := range slices.Backward(c.Get("envFrom").Items()) {
		if key, prefixed := strings.CutPrefix(name, from.Get("prefix").Str()); prefixed {
			if value := p.configData(w, from.Get("configMapRef")).Get(key); value != nil {
				return value.Str(), 0
			}
		}
	}
	return "", 0
}

// configFileIn returns the one absolute path that a value is, or "".
func configFileIn(value string) string {
	value = strings.TrimPrefix(strings.Trim(value, "\"' \n"), "file:")
	if !strings.HasPrefix(value, "/") || strings.ContainsAny(value, "$*?[]{}%:=<>|()` \n") || strings.HasSuffix(value, "/") {
		return ""
	}
	return path.Clean(value)
}

var (
	configOutputWords = []string{"out", "output", "log", "logfile", "pid", "pidfile", "socket", "sock", "write", "dump", "cache", "tmp", "temp", "lock", "dest", "destination", "optional", "prefix", "exclude", "ignore", "o"}
	configInputWords  = []string{"config", "conf", "configuration", "file", "cert", "certificate", "key", "ca", "credentials"}
)

// configSays reports whether a flag's or variable's name has one of the words.
func configSays(name string, words []string) bool {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '-' || r == '_' || r == '.' }) {
		if slices.ContainsFunc(words, func(other string) bool { return strings.EqualFold(word, other) }) {
			return true
		}
	}
	return false
}

// configIsOutput reports whether a path is one that the program makes, or can do without.
func configIsOutput(by, file string) bool {
	return slices.Contains([]string{".log", ".pid", ".sock", ".lock"}, path.Ext(file)) ||
		configSays(by, configOutputWords) && !configSays(by, []string{"config", "conf"}) || configSays(by, []string{"output", "out", "write", "optional"})
}

// isFile tells a file from a folder, which a program may list and find empty.
func (n configPath) isFile() bool {
	if configSays(n.by, []string{"dir", "directory", "folder", "home", "root"}) || path.Ext(n.file) == ".d" {
		return false
	}
	lower := strings.ToLower(n.by)
	return path.Ext(n.file) != "" || configSays(n.by, configInputWords) || strings.HasSuffix(lower, "file") || strings.HasSuffix(lower, "config")
}

// configIsTrust reports whether a path is a certificate or key, which an image seldom holds.
func configIsTrust(n configPath) bool {
	return slices.Contains([]string{".crt", ".pem", ".key", ".cert"}, path.Ext(n.file))
}

// configIsAmbient reports whether the image, the kubelet or an injector is known to put files at a path.
func configIsAmbient(file string) bool {
	return slices.Contains([]string{"ca-certificates.crt", "ca-bundle.crt", "ca-bundle.pem", "cert.pem", "tls-ca-bundle.pem"}, path.Base(file)) &&
		(strings.HasPrefix(file, "/etc/ssl/") || strings.HasPrefix(file, "/etc/pki/")) ||
		slices.ContainsFunc([]string{"/var/run/secrets/", "/run/secrets/", "/vault/", "/proc/", "/sys/", "/dev/", "/tmp/", "/usr/"}, func(dir string) bool {
			return strings.HasPrefix(file, dir)
		})
}
