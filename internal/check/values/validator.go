package values

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/findings"
	"sluice.dev/sluice/internal/kube/objects"
	"sluice.dev/sluice/internal/text"
)

// A validator gathers the findings about one object, at most one for each field.
// Its checks pass over a value that is absent or of the wrong type, and those that return a bool return false after a finding.
type validator struct {
	object *objects.Object
	minor  int
	found  findings.List
	// outcome, if set, is what a refusal would look like when it is not the object itself that is refused.
	outcome string
	// badLabels holds the keys and values that have been refused.
	badLabels [][2]string
}

// unlessValid runs a check, unless that has passed for the same node and key. Whether it passes must depend on nothing else.
func unlessValid[K comparable](v *validator, n *doc.Node, key K, check func(*validator)) {
	isValid := doc.Derive(n, key, func() bool {
		trial := &validator{object: v.object, minor: v.minor}
		check(trial)
		return len(trial.found) == 0
	})
	if !isValid {
		check(v)
	}
}

// refuse reports a value that the API server refuses. The problem is a sentence without its full stop.
func (v *validator) refuse(at *doc.Node, problem, fix string) {
	v.fail(at, problem+". "+v.refusal(), fix)
}

// refuseField is refuse for a field of parent that may be absent.
func (v *validator) refuseField(parent *doc.Node, key, problem, fix string) {
	path, _ := v.object.Root.PathTo(parent)
	v.add(v.object.ErrorfAt(findings.InvalidValue, path.Key(key), "%s. %s", problem, v.refusal()).WithFix(fix))
}

// fail reports a value that is sure to fail, in a message that says how.
func (v *validator) fail(at *doc.Node, message, fix string) {
	v.add(v.object.Errorf(findings.InvalidValue, at, "%s", message).WithFix(fix))
}

// warn reports a value that may fail, in a message that says how.
func (v *validator) warn(at *doc.Node, message, fix string) {
	v.add(v.object.Errorf(findings.InvalidValue, at, "%s", message).WithFix(fix).AsWarning())
}

func (v *validator) add(finding findings.Finding) {
	i := slices.IndexFunc(v.found, func(f findings.Finding) bool { return f.Field == finding.Field })
	switch {
	case i < 0:
		v.found = append(v.found, finding)
	case v.found[i].Severity == findings.Warning && finding.Severity == findings.Error:
		v.found[i] = finding
	}
}

func (v *validator) refusal() string {
	if v.outcome != "" {
		return v.outcome
	}
	return "The API server would refuse this " + v.object.Kind() + "."
}

// subject names a value for a message: "`replicas`", or "An item of `args`". It is slow, so it is only for findings.
func (v *validator) subject(n *doc.Node) string {
	path, _ := v.object.Root.PathTo(n)
	for i, step := range slices.Backward(path) {
		switch {
		case step.Kind != doc.ByKey:
		case i == len(path)-1:
			return "`" + step.Key + "`"
		default:
			return "An item of `" + step.Key + "`"
		}
	}
	return "The object"
}

// quote shortens text and makes it safe to show.
func quote(text string) string {
	const most = 80
	if runes := []rune(text); len(runes) > most {
		return strconv.Quote(string(runes[:most]) + "…")
	}
	return strconv.Quote(text)
}

// blank reports whether n is absent, null, "" or [], which the server cannot tell apart in most fields.
func blank(n *doc.Node) bool {
	return !n.IsSet() || n.Kind() == doc.StringKind && n.Str() == "" || n.Kind() == doc.ListKind && n.Len() == 0
}

// nullItem reports whether n is a null in a list, which the server reads as an empty item and not as an absent one.
func (v *validator) nullItem(n *doc.Node) bool {
	if n.Kind() != doc.NullKind {
		return false
	}
	path, _ := v.object.Root.PathTo(n)
	return len(path) > 0 && path[len(path)-1].Kind != doc.ByKey
}

// required refuses each of the keys that is blank in the map parent.
func (v *validator) required(parent *doc.Node, keys ...string) bool {
	ok := true
	for _, key := range keys {
		if blank(parent.Get(key)) && (parent.Kind() == doc.MapKind || v.nullItem(parent)) {
			v.refuseField(parent, key, "`"+key+"` is required, and is missing or empty", "set `"+key+"`")
			ok = false
		}
	}
	return ok
}

// forbidden refuses n unless it is blank. The condition reads like "when `type` is Recreate".
func (v *validator) forbidden(n *doc.Node, condition string) {
	if blank(n) {
		return
	}
	subject := v.subject(n)
	v.refuse(n, subject+" may not be set "+condition, "remove "+lowerFirst(subject))
}

func lowerFirst(text string) string { return strings.ToLower(text[:1]) + text[1:] }

// between refuses an integer outside low to high, both included.
func (v *validator) between(n *doc.Node, low, high int64) bool {
	value, isInt := n.Int()
	if !isInt || low <= value && value <= high {
		return true
	}
	want := fmt.Sprintf("from %d to %d", low, high)
	switch high {
	case math.MaxInt64:
		want = fmt.Sprintf("%d or more", low)
	case low:
		want = strconv.FormatInt(low, 10)
	}
	v.refuse(n, fmt.Sprintf("%s is %d, but must be %s", v.subject(n), value, want), "use a number that is "+want)
	return false
}

// atLeast refuses an integer below low.
func (v *validator) atLeast(n *doc.Node, low int64) bool { return v.between(n, low, math.MaxInt64) }

// atMostItems refuses a list or map that is too long.
func (v *validator) atMostItems(n *doc.Node, most int) bool {
	if n.Len() <= most {
		return true
	}
	v.refuse(n, fmt.Sprintf("%s has %d items, but may have %d", v.subject(n), n.Len(), most), fmt.Sprintf("keep at most %d", most))
	return false
}

// oneOf refuses a string that is neither empty, which takes the default, nor one of the choices.
func (v *validator) oneOf(n *doc.Node, choices ...string) bool {
	return n.Str() == "" || v.strictlyOneOf(n, choices...)
}

// strictlyOneOf is oneOf where the empty string does not take a default.
func (v *validator) strictlyOneOf(n *doc.Node, choices ...string) bool {
	if n.Kind() != doc.StringKind && !v.nullItem(n) || slices.Contains(choices, n.Str()) {
		return true
	}
	v.refuse(n, v.subject(n)+" cannot be "+quote(n.Str()), text.Fix(n.Str(), slices.Clone(choices)))
	return false
}

// atMostOne refuses a map that sets several of the keys. It returns the first that is set, or "".
func (v *validator) atMostOne(parent *doc.Node, keys ...string) string {
	first := ""
	for _, key := range keys {
		switch n := parent.Get(key); {
		case blank(n):
		case first == "":
			first = key
		default:
			v.refuse(n, "`"+first+"` and `"+key+"` are both set, but only one may be", "remove one of the two")
			return first
		}
	}
	return first
}

// exactlyOne is atMostOne that also refuses a map with none of the keys.
func (v *validator) exactlyOne(parent *doc.Node, keys ...string) string {
	first := v.atMostOne(parent, keys...)
	if first == "" && (parent.Kind() == doc.MapKind || v.nullItem(parent)) {
		choices := "`" + strings.Join(keys, "`, `") + "`"
		v.refuse(parent, v.subject(parent)+" needs one of "+choices, "set one of "+choices)
	}
	return first
}

// unique refuses the items of a list whose field key repeats an earlier one's. With no key, it compares the items.
func (v *validator) unique(list *doc.Node, key ...string) {
	items := list.Items()
	for i, item := range items {
		n := item.Get(key...)
		if !blank(n) && slices.ContainsFunc(items[:i], func(earlier *doc.Node) bool { return earlier.Get(key...).Equal(n) }) {
			v.refuse(n, v.subject(n)+" is "+quote(n.Text())+", which the list already has", "remove or change one of the two")
		}
	}
}

// port refuses a number that is not a port.
func (v *validator) port(n *doc.Node) bool { return v.between(n, 1, math.MaxUint16) }

// portOrName refuses what is neither a port's number nor its name.
func (v *validator) portOrName(n *doc.Node) bool {
	if text := n.Str(); text != "" && isDigit(text[0]) {
		if number, err := strconv.ParseUint(text, 10, 16); err == nil {
			v.refuse(n, v.subject(n)+" is the string "+quote(text)+", so it is read as a port's name, which needs a letter",
				fmt.Sprintf("write %d without quotes", number))
			return false
		}
	}
	return v.port(n) && v.text(n, portName)
}

// countOrPercent reads a number that is not negative, or a percentage such as "25%". It is not ok if n is absent or refused.
func (v *validator) countOrPercent(n *doc.Node) (value int64, ok bool) {
	if n.Kind() != doc.StringKind {
		value, ok = n.Int()
		return value, ok && v.atLeast(n, 0)
	}
	digits, isPercent := strings.CutSuffix(n.Str(), "%")
	percent, err := strconv.ParseUint(digits, 10, 63)
	if !isPercent || err != nil {
		v.refuse(n, v.subject(n)+" is the string "+quote(n.Str())+", which is not a percentage",
			`write a whole number without quotes, or a percentage such as "25%"`)
		return 0, false
	}
	return int64(percent), true
}

// countOrShare is countOrPercent for a part of a whole, which is at most 100%.
func (v *validator) countOrShare(n *doc.Node) (value int64, ok bool) {
	value, ok = v.countOrPercent(n)
	if ok && value > 100 && n.Kind() == doc.StringKind {
		v.refuse(n, v.subject(n)+" is "+n.Str()+", but may be at most 100%", "use 100% or less")
		return value, false
	}
	return value, ok
}

// quantityOf reads a quantity. It is not ok if n is absent or malformed, which the schema reports.
func quantityOf(n *doc.Node) (quantity resource.Quantity, ok bool) {
	if !n.IsSet() {
		return quantity, false
	}
	quantity, err := resource.ParseQuantity(n.Text())
	return quantity, err == nil
}

// quantity reads a quantity, and refuses a negative one.
func (v *validator) quantity(n *doc.Node) (quantity resource.Quantity, ok bool) {
	quantity, ok = quantityOf(n)
	if ok && quantity.Sign() < 0 {
		v.refuse(n, v.subject(n)+" is "+n.Text()+", but may not be negative", "use 0 or more")
		return quantity, false
	}
	return quantity, ok
}

// positiveQuantity refuses a quantity of zero or less.
func (v *validator) positiveQuantity(n *doc.Node, fix string) {
	if quantity, ok := quantityOf(n); ok && quantity.Sign() <= 0 {
		v.refuse(n, v.subject(n)+" is "+n.Text()+", but must be more than zero", fix)
	}
}
