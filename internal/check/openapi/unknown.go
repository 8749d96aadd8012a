package openapi

import (
	"fmt"
	"slices"
	"strings"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/text"
)

// unknownField reports a field that the struct in hand does not have.
func (w *walker) unknownField(field doc.Field) {
	owner := w.trail[len(w.trail)-1].shape
	message := fmt.Sprintf("There is no field %q in %s. Server-side apply would refuse the object, and a lax client would drop the field.", field.Key, w.subject())
	fix := w.unknownFieldFix(field, owner)
	if minor, found := w.laterMinor(func(later *shape) bool { return later.fields[field.Key] != nil }); found {
		message = fmt.Sprintf("The field %s was added in Kubernetes 1.%d, so server-side apply on 1.%d would refuse the object.", field.Key, minor, w.schema.Minor)
		fix = "remove it until the cluster is upgraded, or correct the cluster's version"
	}
	w.report(UnknownField, w.here().Key(field.Key), message, fix)
}

func (w *walker) unknownFieldFix(field doc.Field, owner *shape) string {
	names := owner.fieldNames()
	closest := text.Closest(field.Key, names)
	if !strings.EqualFold(closest, field.Key) {
		if fix, found := formerFields[owner.name+"."+field.Key]; found {
			return fix
		}
		if home := w.homeOf(field); home != "" {
			return "this belongs " + home + ": move it there"
		}
	}
	if closest != "" {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	return "remove it, or use one of " + someOf(names)
}

// formerFields holds the fixes for fields that are left over from a removed version of the kind.
var formerFields = map[string]string{
	"apiextensions.v1.CustomResourceDefinitionSpec.validation":     "move it to schema, in each item of spec.versions",
	"apiextensions.v1.CustomResourceDefinitionSpec.version":        "list the version in spec.versions",
	"apps.v1.DaemonSetSpec.strategy":                               `did you mean "updateStrategy"?`,
	"apps.v1.DeploymentSpec.updateStrategy":                        `did you mean "strategy"?`,
	"apps.v1.StatefulSetSpec.strategy":                             `did you mean "updateStrategy"?`,
	"autoscaling.v2.ResourceMetricSource.targetAverageUtilization": "write target: {type: Utilization, averageUtilization: PERCENT}",
	"autoscaling.v2.ResourceMetricSource.targetAverageValue":       "write target: {type: AverageValue, averageValue: QUANTITY}",
	"networking.v1.IngressBackend.serviceName":                     "write service: {name: NAME, port: {number: PORT}}",
	"networking.v1.IngressBackend.servicePort":                     "write service: {name: NAME, port: {number: PORT}}",
	"networking.v1.IngressSpec.backend":                            `did you mean "defaultBackend"?`,
}

// laterMinor returns the first later minor in which the value in hand has a shape that passes test.
func (w *walker) laterMinor(test func(*shape) bool) (minor int, found bool) {
	passes := func(minor int) bool {
		s := For(minor).definitions[w.trail[0].shape.name]
		for _, at := range w.trail[1:] {
			if s != nil && s.form == structForm {
				s = s.fields[at.key]
			} else if s != nil {
				s = s.element
			}
		}
		return s != nil && test(s)
	}
	// A misspelled field is in no Kubernetes version, which the newest schema shows without loading the others.
	if w.schema.Minor == Newest || !passes(Newest) {
		return 0, false
	}
	for minor = w.schema.Minor + 1; !passes(minor); {
		minor++
	}
	return minor, true
}

// A place is a struct that could hold a stray field.
type place struct {
	shape *shape
	path  string
}

// homeOf says where near the struct in hand a stray field is known, or returns "".
func (w *walker) homeOf(field doc.Field) string {
	for _, p := range w.placesNearby() {
		if known := p.shape.fields[field.Key]; known != nil && (!field.Value.IsSet() || known.takes(field.Value.Kind())) {
			if p.path == "" {
				return "at the top level"
			}
			return "under " + p.path
		}
	}
	return ""
}

// placesNearby lists structs, the likeliest first: the other securityContext, one level up, one down, and then further.
func (w *walker) placesNearby() []place {
	var above []place // The struct in hand comes first.
	for depth, at := range slices.Backward(w.trail) {
		if at.shape.form == structForm {
			above = append(above, place{shape: at.shape, path: w.path(depth).String()})
		}
	}
	var places []place
	if pod := slices.IndexFunc(above, func(p place) bool { return p.shape.name == "core.v1.PodSpec" }); pod >= 0 && w.subject() == "securityContext" {
		places = append(places, above[pod].below("securityContext"), above[pod].below("containers").below("securityContext"))
	}
	children := above[0].children()
	places = slices.Concat(places, above[1:min(2, len(above))], children, above[min(2, len(above)):])
	// A workload's spec is often taken for its pod's.
	for _, child := range children {
		if child.shape.fields["spec"] != nil {
			spec := child.below("spec")
			places = append(places, spec)
			places = append(places, spec.children()...)
		}
	}
	return places
}

func (p place) below(key string) place {
	child := place{shape: p.shape.fields[key], path: strings.TrimPrefix(p.path+"."+key, ".")}
	if child.shape.form == listForm {
		child.shape = child.shape.element
		child.path += "[]"
	}
	return child
}

func (p place) children() []place {
	var children []place
	for _, key := range p.shape.fieldNames() {
		if child := p.below(key); child.shape.form == structForm && key != "status" {
			children = append(children, child)
		}
	}
	return children
}
