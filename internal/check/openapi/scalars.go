package openapi

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/text"
)

const (
	refused    = "the API server would refuse the object"
	microTime  = "2006-01-02T15:04:05.000000Z07:00"
	sampleTime = "2030-01-31T12:00:00"
)

// checkScalar looks into a value that is of the right kind.
func (w *walker) checkScalar(n *doc.Node, s *shape) {
	switch text := n.Str(); s.form {
	case stringForm:
		// An empty string is as good as absent, and most are defaulted.
		if s.enum != nil && text != "" && !slices.Contains(s.enum, text) && w.validatesValues() {
			w.unknownValue(text, s)
		}
	case int32Form, intOrStringForm:
		if value := n.IntOr(0); value < math.MinInt32 || value > math.MaxInt32 {
			w.tooBig(value, s)
		}
	case quantityForm:
		if n.Kind() == doc.StringKind && !isQuantity(text) {
			w.malformed("is not a quantity", quantityFix(text))
		}
	case base64Form:
		if _, err := base64.StdEncoding.DecodeString(text); err != nil {
			w.malformed("is not base64", w.base64Fix())
		}
	case timeForm:
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			w.malformed("is not an RFC 3339 timestamp", fmt.Sprintf("write it like %q, or remove it", sampleTime+"Z"))
		}
	case microTimeForm:
		if _, err := time.Parse(microTime, text); err != nil {
			w.malformed("is not a timestamp with microseconds", fmt.Sprintf("write it like %q, or remove it", sampleTime+".000000Z"))
		}
	default:
	}
}

func (w *walker) malformed(complaint, fix string) {
	w.report(WrongType, w.here(), fmt.Sprintf("The value of %s %s, so %s.", w.subject(), complaint, refused), fix)
}

// tooBig reports a number beyond 32 bits. Server-side apply keeps the low bits of a plain integer,
// and refuses it only if those read as a negative number where none is allowed.
func (w *walker) tooBig(value int64, s *shape) {
	fix := fmt.Sprintf("use a number no greater than %d", math.MaxInt32)
	kept := int32(value)
	if key := w.subject(); s.form == intOrStringForm || kept < 0 && key != "priority" && key != "value" && w.validatesValues() {
		w.malformed("does not fit in 32 bits", fix)
		return
	}
	w.report(Overflow, w.here(), fmt.Sprintf(
		"The value of %s does not fit in 32 bits. Server-side apply would read it as %d, and other clients would be refused.", w.subject(), kept), fix)
}

func (w *walker) unknownValue(value string, s *shape) {
	choices := slices.DeleteFunc(slices.Clone(s.enum), func(choice string) bool { return choice == "" })
	message := fmt.Sprintf("%q is not a value that %s takes, so %s.", value, w.subject(), refused)
	fix := text.Fix(value, choices)
	if minor, found := w.laterMinor(func(later *shape) bool { return slices.Contains(later.enum, value) }); found {
		fix = fmt.Sprintf("it was added in Kubernetes 1.%d: upgrade the cluster, or use one of %s", minor, strings.Join(choices, ", "))
	}
	w.report(UnknownValue, w.here(), message, fix)
}

func isQuantity(text string) bool {
	text = strings.TrimSpace(text)
	// Parsing works out the power of ten, which for a long exponent never ends. One digit tells as much.
	if e := strings.IndexAny(text, "eE"); e >= 0 && len(text)-e > 4 && strings.Trim(text[e+2:], "0123456789") == "" {
		text = text[:e+3]
	}
	_, err := resource.ParseQuantity(text)
	return err == nil
}

func quantityFix(text string) string {
	text = strings.ReplaceAll(text, " ", "")
	unit := strings.TrimLeft(text, "0123456789.")
	if number := strings.TrimSuffix(text, unit); number != "" {
		switch unit := strings.ToLower(unit); strings.TrimLeft(unit, "kmgtp") {
		case "b", "i", "ib":
			if guess := number + strings.ToUpper(unit[:1]) + "i"; isQuantity(guess) {
				return fmt.Sprintf("did you mean %q?", guess)
			}
		}
	}
	return "write a number with an optional suffix: m, k, M, G, T, Ki, Mi, Gi or Ti, as in 500m or 2Gi"
}

func (w *walker) base64Fix() string {
	if w.trail[0].shape.name == "core.v1.Secret" {
		return "encode the value with base64, or put it as it is under stringData"
	}
	return "encode the value with base64"
}
