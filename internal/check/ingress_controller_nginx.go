package check

import (
	"regexp/syntax"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/kube/kinds"
	"sluice.dev/sluice/internal/kube/objects"
)

func (t *traffic) checkNginxIngress(ingress *objects.Object, nginx *kinds.IngressController) {
	for _, p := range ingressPathsOf(ingress) {
		t.checkNginxPath(ingress, nginx, p)
	}
	t.checkRewriteTarget(ingress, nginx)
	for _, field := range ingress.Get("metadata", "annotations").Fields() {
		name, own := strings.CutPrefix(field.Key, nginx.Prefix)
		switch {
		case !own:
		case strings.HasSuffix(name, "-snippet"):
			t.checkSnippet(ingress, nginx, field.Value)
		case name == "ssl-passthrough" && field.Value.Text() == "true":
			if pods := t.podsOfController(nginx); len(pods) > 0 && !t.controllerEnables(pods, "enablesslpassthrough") {
				t.warn(ingress.Errorf(IngressController, field.Value, "The %s runs without --enable-ssl-passthrough, so it would end TLS itself.", pods[0].Blame()).
					WithFix("give the controller that flag, or use the annotation backend-protocol: HTTPS"))
			}
		case name == "auth-url":
			// nginx's resolver has no search path.
			if address, valid := parsePodAddress(field.Value.Str()); valid && !isLoopback(address.host) && (!strings.Contains(address.host, ".") || strings.HasSuffix(address.host, ".svc")) {
				t.warn(ingress.Errorf(IngressController, field.Value, "ingress-nginx could not resolve the short name %s, so every request would get 500.", address.host).
					WithFix("use the whole name, NAME.NAMESPACE.svc.cluster.local"))
			}
		case name == "auth-tls-secret" || name == "proxy-ssl-secret":
			if !strings.Contains(field.Value.Str(), "/") {
				t.warn(ingress.Errorf(IngressController, field.Value, "%s needs the Secret's namespace too, so ingress-nginx would fail the requests.", name).WithFix("write it as NAMESPACE/NAME"))
			}
		}
	}
}

// readNginxConfig gathers the few settings of ingress-nginx that decide what it accepts, from whichever ConfigMap has them.
func (t *traffic) readNginxConfig() map[string]string {
	settings := map[string]string{}
	for _, config := range t.ofKind("", "ConfigMap") {
		for _, key := range []string{"allow-snippet-annotations", "annotations-risk-level", "strict-validate-path-type"} {
			if value := config.Get("data", key); value != nil && settings[key] != "true" {
				settings[key] = value.Text()
			}
		}
	}
	return settings
}

// nginxPredates reports whether the controller is in sight, and older than a minor version of 1.
func (t *traffic) nginxPredates(nginx *kinds.IngressController, minor uint64) bool {
	return slices.ContainsFunc(t.podsOfController(nginx), func(pod controllerPod) bool {
		version := semanticVersion(pod.container)
		return version != nil && (version.Major() == 0 || version.Minor() < minor)
	})
}

// checkSnippet follows the defaults: snippets are off from 1.9, and from 1.12 they also exceed the accepted risk.
func (t *traffic) checkSnippet(ingress *objects.Object, nginx *kinds.IngressController, at *doc.Node) {
	allowed := t.nginxConfig()["allow-snippet-annotations"]
	if (allowed == "true" || allowed == "" && t.nginxPredates(nginx, 9)) && (t.nginxConfig()["annotations-risk-level"] == "Critical" || t.nginxPredates(nginx, 12)) {
		return
	}
	t.warn(ingress.Errorf(IngressController, at, "Snippets are off unless the ConfigMap of ingress-nginx turns them on, so it would refuse the Ingress.").
		WithFix(`use a plain annotation instead, or set allow-snippet-annotations: "true" and annotations-risk-level: Critical there, and list that ConfigMap in cluster.objects`))
}

func (t *traffic) checkNginxPath(ingress *objects.Object, nginx *kinds.IngressController, p ingressPath) {
	if !strings.ContainsAny(p.path(), `()[]*$^|?+\`) {
		return
	}
	at := p.at.Get("path")
	switch {
	case p.pathType() != "ImplementationSpecific" && t.nginxConfig()["strict-validate-path-type"] != "false" && !t.nginxPredates(nginx, 12):
		t.warn(ingress.Errorf(IngressController, at, "The path %s is a pattern, which ingress-nginx refuses with pathType %s from version 1.12.", p.path(), p.pathType()).
			WithFix("use pathType: ImplementationSpecific with the annotation use-regex, or a plain path"))
	case !usesNginxRegex(ingress, nginx) && !t.hostUsesRegex(p.host, nginx):
		t.warn(ingress.Errorf(IngressController, at, "Without use-regex, ingress-nginx takes the path %s as it is, so it would match no request.", p.path()).
			WithFixf(`add the annotation %suse-regex: "true", or use a plain path with pathType: Prefix`, nginx.Prefix))
	}
}

func usesNginxRegex(ingress *objects.Object, nginx *kinds.IngressController) bool {
	return annotationAt(ingress, nginx.Prefix+"use-regex").Text() == "true" || annotationAt(ingress, nginx.Prefix+"rewrite-target") != nil
}

// hostUsesRegex allows for one Ingress turning on regular expressions for every path of its host.
func (t *traffic) hostUsesRegex(host string, nginx *kinds.IngressController) bool {
	return slices.ContainsFunc(t.ingresses(), func(other *objects.Object) bool {
		return usesNginxRegex(other, nginx) && other.Get("spec", "rules").Find("host", host) != nil
	})
}

// checkRewriteTarget finds a rewrite that loses the rest of the path, since the target replaces the whole of it.
func (t *traffic) checkRewriteTarget(ingress *objects.Object, nginx *kinds.IngressController) {
	target := annotationAt(ingress, nginx.Prefix+"rewrite-target")
	if target.Str() == "" {
		return
	}
	firstGroup := 0
	for digit := '9'; digit > '0'; digit-- {
		if containsAny(target.Str(), "$"+string(digit), "${"+string(digit)) {
			firstGroup = int(digit - '0')
		}
	}
	for _, p := range ingressPathsOf(ingress) {
		pattern, err := syntax.Parse(p.path(), syntax.Perl)
		if err != nil || p.pathType() == "Exact" || p.path() == target.Str() {
			continue // nginx reads expressions that Go does not.
		}
		switch {
		case firstGroup > pattern.MaxCap():
			t.warn(ingress.Errorf(IngressController, p.at.Get("path"), "The rewrite-target uses $%d, which the path %s does not capture, so the rest of each request's path would be lost.", firstGroup, p.path()).
				WithFix("capture it, as the path /app(/|$)(.*) does for the target /$2, or move this path to an Ingress with no rewrite"))
		case target.Str() == "/" && !strings.HasSuffix(p.path(), "$"):
			t.warn(ingress.Errorf(IngressController, target, "This replaces the whole path, so every request under %s would reach the pods as /.", p.path()).
				WithFix("remove the annotation, or capture the rest, as the path /app(/|$)(.*) does for the target /$2"))
			return
		}
	}
}
