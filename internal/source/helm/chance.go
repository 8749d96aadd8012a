package helm

import (
	"encoding/base64"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"text/template"
	"time"

	"github.com/Masterminds/sprig/v3"
)

const (
	digits  = "0123456789"
	letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// clocks holds the time of each draw. The first two differ in every part that a format can show, and lie either side of any deadline.
var clocks = [...]time.Time{
	time.Date(2001, 2, 3, 4, 5, 6, 111111111, time.UTC),
	time.Date(2198, 11, 27, 21, 48, 59, 888888888, time.UTC),
	time.Date(2050, 7, 13, 12, 30, 31, 555555555, time.UTC),
}

// keyed names the functions that draw so many random bits that two results never agree.
var keyed = []string{
	"bcrypt", "htpasswd", "encryptAES", "genPrivateKey", "genCA", "genCAWithKey",
	"genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey",
}

// A draw stands in for chance and the clock during one render. Two draws differ by construction,
// in every character, so whatever depends on them differs too.
type draw struct {
	number int
	random *rand.Rand
	called map[string]bool
}

func newDraw(number int) *draw {
	return &draw{number: number, random: rand.New(rand.NewPCG(1, 1)), called: map[string]bool{}} //nolint:gosec // It must repeat.
}

// functions returns the template functions that replace Helm's.
func (d *draw) functions() template.FuncMap {
	original := sprig.TxtFuncMap()
	unsteady := template.FuncMap{
		"randAlphaNum": func(n int) string { return d.text(letters+digits, n) },
		"randAlpha":    func(n int) string { return d.text(letters, n) },
		"randNumeric":  func(n int) string { return d.text(digits, n) },
		"randAscii":    func(n int) string { return d.text(letters+digits, n) },
		"randBytes":    func(n int) string { return base64.StdEncoding.EncodeToString(d.bytes(n)) },
		"randInt":      func(low, high int) int { return [...]int{low, high - 1, min(low+1, high-1)}[d.number] },
		"uuidv4":       d.uuid,
		"shuffle":      d.shuffle,
		"now":          func() time.Time { return clocks[d.number] },
		"ago":          func(date any) string { return clocks[d.number].Sub(d.time("ago", date)).Round(time.Second).String() },
	}
	for _, name := range keyed {
		unsteady[name] = original[name]
	}
	all := d.dates(original)
	for name, function := range unsteady {
		value := reflect.ValueOf(function)
		all[name] = reflect.MakeFunc(value.Type(), func(args []reflect.Value) []reflect.Value {
			d.called[name] = true
			return value.Call(args)
		}).Interface()
	}
	// Helm gives these in any order, so sorted is as right as any.
	all["keys"] = func(dicts ...map[string]any) []string {
		keys := []string{}
		for _, dict := range dicts {
			keys = append(keys, slices.Sorted(maps.Keys(dict))...)
		}
		return keys
	}
	all["values"] = func(dict map[string]any) []any {
		values := []any{}
		for _, key := range slices.Sorted(maps.Keys(dict)) {
			values = append(values, dict[key])
		}
		return values
	}
	return all
}

// dates returns the functions that read the machine's time zone, or its clock for some arguments. Here the zone is UTC.
func (d *draw) dates(original template.FuncMap) template.FuncMap {
	inZone := func(layout string, date any, zone string) string {
		location, err := time.LoadLocation(zone)
		if err != nil || zone == "Local" {
			location = time.UTC
		}
		return d.time("date", date).In(location).Format(layout)
	}
	round, _ := original["durationRound"].(func(any) string)
	return template.FuncMap{
		"date":           func(layout string, date any) string { return inZone(layout, date, "UTC") },
		"dateInZone":     inZone,
		"date_in_zone":   inZone,
		"htmlDate":       func(date any) string { return inZone(time.DateOnly, date, "UTC") },
		"htmlDateInZone": func(date any, zone string) string { return inZone(time.DateOnly, date, zone) },
		"mustToDate":     time.Parse,
		"toDate": func(layout, text string) time.Time {
			date, _ := time.Parse(layout, text) // To a template, a bad date is the zero time.
			return date
		},
		"durationRound": func(duration any) string {
			if since, isTime := duration.(time.Time); isTime {
				d.called["durationRound"] = true
				duration = int64(clocks[d.number].Sub(since))
			}
			return round(duration)
		},
	}
}

// time reads a function's argument. To Helm, anything that is not a date means now.
func (d *draw) time(function string, date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case *time.Time:
		return *date
	case int, int32, int64:
		return time.Unix(reflect.ValueOf(date).Int(), 0)
	}
	d.called[function] = true
	return clocks[d.number]
}

func (d *draw) text(alphabet string, n int) string {
	text := make([]byte, max(n, 0))
	for i := range text {
		text[i] = alphabet[(d.random.IntN(len(alphabet))+d.number)%len(alphabet)]
	}
	return string(text)
}

func (d *draw) bytes(n int) []byte {
	data := []byte(d.text(letters, n))
	if d.number == 1 {
		for i := range data {
			data[i] = ^data[i]
		}
	}
	return data
}

func (d *draw) uuid() string {
	const hex = digits + "abcdef"
	return fmt.Sprintf("%s-%s-4%s-%s%s-%s", d.text(hex, 8), d.text(hex, 4), d.text(hex, 3), d.text("89ab", 1), d.text(hex, 3), d.text(hex, 12))
}

func (d *draw) shuffle(text string) string {
	runes := []rune(text)
	if slices.Sort(runes); d.number == 1 {
		slices.Reverse(runes)
	}
	return string(runes)
}
