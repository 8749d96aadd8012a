package check

import (
	"cmp"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/images"
	"sluice.dev/sluice/internal/kube/objects"
)

// ImagePort names this rule.
const ImagePort findings.Rule = "image-port"

var imagePortRule = Rule{
	ID: ImagePort, run: imagePort,
	Summary: "A probe or a Service leads to a port that the image does not expose.",
}

// A portUse is something that connects to a port of a pod.
type portUse struct {
	// target is a port's name or number.
	target *doc.Node
	// by starts a sentence.
	by string
	// service is set if a Service names the number itself, and selects no other workload.
	service *objects.Object
}

// imagePort gives only warnings, as EXPOSE is a note that may be incomplete or out of date.
func imagePort(x *index) {
	if x.images == nil {
		return
	}
	served := x.portsServed()
	for _, w := range x.workloads {
		running := slices.DeleteFunc(slices.Collect(x.imageContainers(w)), imageContainer.isInit)
		for _, c := range running {
			if c.image.Config == nil || len(c.image.Config.Ports) == 0 || c.startsAnotherProgram() {
				continue
			}
			uses := c.portUses(served[w], len(running) == 1 && !w.mayGainContainers())
			// A container that uses one exposed port knows its image, which may listen on more than it says.
			if slices.ContainsFunc(uses, func(use portUse) bool { return exposes(c.image.Config, c.portAt(use.target).Text()) }) {
				continue
			}
			x.reportPorts(c, slices.DeleteFunc(uses, func(use portUse) bool { return x.mayListen(running, c.portAt(use.target).Text()) }))
		}
	}
}

func (x *index) portsServed() map[*workload][]portUse {
	served := map[*workload][]portUse{}
	for _, service := range x.ofKind("", "Service") {
		selected := x.podsBehind(service)
		for _, port := range service.Get("spec", "ports").Items() {
			use := portUse{target: podPortOf(port), by: "Service " + service.Name()}
			if use.target.Kind() == doc.IntKind && len(selected) == 1 {
				use.service = service
			}
			for _, w := range selected {
				served[w] = append(served[w], use)
			}
		}
	}
	return served
}

// portUses returns what connects to c. A number that no container declares leads to c only if it is alone in its pod.
func (c imageContainer) portUses(served []portUse, alone bool) []portUse {
	var uses []portUse
	for _, kind := range [...]string{"startup", "readiness", "liveness"} {
		probe := c.Get(kind + "Probe")
		action := cmp.Or(probe.Get("httpGet"), probe.Get("tcpSocket"), probe.Get("grpc"))
		if port := action.Get("port"); action.Get("host").Str() == "" && (c.declares(port) != nil || alone && port.Kind() == doc.IntKind) {
			uses = append(uses, portUse{target: port, by: "The " + kind + " probe"})
		}
	}
	for _, use := range served {
		if c.declares(use.target) != nil || alone && use.target.Kind() == doc.IntKind {
			uses = append(uses, use)
		}
	}
	for _, port := range c.Get("ports").Items() {
		if port.Get("hostPort").IntOr(0) > 0 {
			uses = append(uses, portUse{target: port.Get("containerPort"), by: "Host port " + port.Get("hostPort").Text()})
		}
	}
	return uses
}

// declares returns the containerPort that a name or a number leads to, or nil.
func (c imageContainer) declares(target *doc.Node) *doc.Node {
	for _, at := range c.Get("ports").Items() {
		if port := readPort(c.Node, at); port.isCalled(target) {
			return port.number
		}
	}
	return nil
}

// portAt returns the number that a target leads to: the declared one, or else its own.
func (c imageContainer) portAt(target *doc.Node) *doc.Node { return cmp.Or(c.declares(target), target) }

// reportPorts blames the workload once, and each Service that has the wrong number too.
func (x *index) reportPorts(c imageContainer, uses []portUse) {
	exposed := c.image.Config.Ports
	first, _, _ := strings.Cut(exposed[0], "/")
	blamed := map[*objects.Object]bool{}
	report := func(o *objects.Object, at *doc.Node, use portUse) {
		if !blamed[o] {
			blamed[o] = true
			x.report(o.Errorf(ImagePort, at, "%s leads to port %s of container %q, whose image exposes only %s. "+
				"No setting in sight names that port, so connections would probably be refused.", use.by, at.Text(), c.name(), strings.Join(exposed, ", ")).
				WithFixf("use the port that the program listens on, such as %s, or tell it to listen on %s", first, at.Text()).AsWarning())
		}
	}
	for _, use := range uses {
		at := c.portAt(use.target)
		if _, inWorkload := c.PathTo(at); inWorkload {
			report(c.w.Object, at, use)
		}
		if use.service != nil {
			report(use.service, use.target, use)
		}
	}
}

// exposes also reads a range, such as 7000-7005/tcp.
func exposes(config *images.Config, number string) bool {
	// Of two numbers in text, the shorter is the smaller.
	compare := func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
	return slices.ContainsFunc(config.Ports, func(port string) bool {
		numbers, _, _ := strings.Cut(port, "/")
		low, high, _ := strings.Cut(numbers, "-")
		return compare(low, number) <= 0 && compare(number, cmp.Or(high, low)) <= 0
	})
}

// mayListen reports whether anything suggests that one of a pod's containers listens on a port.
func (x *index) mayListen(running []imageContainer, number string) bool {
	return slices.ContainsFunc(running, func(c imageContainer) bool {
		config := c.image.Config
		byImage := config != nil && (exposes(config, number) || mentionsPort(doc.Strings(slices.Concat(config.Entrypoint, config.Cmd)...), number))
		return byImage || setsPort(c.Node, number) || x.settingsMayName(c, number)
	})
}

// setsPort reports whether a container's own command or variables hold a number.
func setsPort(container *doc.Node, number string) bool {
	return mentionsPort(container.Get("command"), number) || mentionsPort(container.Get("args"), number) || mentionsPort(container.Get("env"), number)
}

// settingsMayName reports whether a ConfigMap or a Secret that c reads holds a number, or is out of sight and so may hold it.
func (x *index) settingsMayName(c imageContainer, number string) bool {
	mayName := func(kind string, name *doc.Node) bool {
		if name == nil {
			return false
		}
		source := x.find("", kind, c.w.Namespace(), name.Str())
		if source == nil || x.encrypted[source.ID()] != nil || kind == "Secret" && !x.isRendered(source) {
			return true
		}
		return slices.ContainsFunc(source.DataKeys(), func(key string) bool {
			content, _, _ := provision{rendered: source}.text(key)
			return mentionsPort(doc.String(content), number)
		})
	}
	for _, from := range c.Get("envFrom").Items() {
		if mayName("ConfigMap", from.Get("configMapRef", "name")) || mayName("Secret", from.Get("secretRef", "name")) {
			return true
		}
	}
	for _, variable := range c.Get("env").Items() {
		from := variable.Get("valueFrom")
		if isAddressVariable(variable.Get("name").Str()) && (mayName("ConfigMap", from.Get("configMapKeyRef", "name")) || mayName("Secret", from.Get("secretKeyRef", "name"))) {
			return true
		}
	}
	// Every volume counts, since an init container may write the settings from any of them.
	for _, volume := range c.w.pod.Get("volumes").Items() {
		for _, id := range x.provided().volumeContent(c.w, volume).sources {
			if mayName(id.Kind, doc.String(id.Name)) {
				return true
			}
		}
	}
	return false
}

func isAddressVariable(name string) bool {
	name = strings.ToUpper(name)
	return containsAny(name, "PORT", "ADDR", "LISTEN", "BIND", "URLS", "CONFIG")
}
