package values

import (
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"sluice.dev/sluice/internal/doc"
	"sluice.dev/sluice/internal/text"
)

// cronJobName leaves room for the 11 characters that each Job's name adds.
var cronJobName = &format{"a CronJob's name", dnsSubdomain.rule, 52, isDNSSubdomain}

// The names are listed, because time.LoadLocation asks the host first and so answers differently on each.
//
//go:generate sh -c "unzip -Z1 $DOLLAR(go env GOROOT)/lib/time/zoneinfo.zip | LC_ALL=C sort > timezones.txt"
//go:embed timezones.txt
var timeZoneList string

var timeZones = sync.OnceValue(func() []string { return strings.Fields(timeZoneList) })

func (v *validator) cronJob(root *doc.Node) {
	spec := root.Get("spec")
	v.required(root, "spec")
	v.required(spec, "schedule", "jobTemplate")
	v.schedule(spec.Get("schedule"))
	v.timeZone(spec.Get("timeZone"))
	v.oneOf(spec.Get("concurrencyPolicy"), "Allow", "Forbid", "Replace")
	for _, key := range []string{"startingDeadlineSeconds", "successfulJobsHistoryLimit", "failedJobsHistoryLimit"} {
		v.atLeast(spec.Get(key), 0)
	}
	v.required(spec.Get("jobTemplate"), "spec")
	job := spec.Get("jobTemplate", "spec")
	const condition = "in a CronJob, since each Job's selector is generated"
	v.forbidden(job.Get("selector"), condition)
	if job.Get("manualSelector").IsTrue() {
		v.forbidden(job.Get("manualSelector"), condition)
	}
	v.jobSpec(job, false)
	v.withOutcome("The CronJob would report FailedCreate and never start a Job.", func() {
		v.labelsAndAnnotations(spec.Get("jobTemplate", "metadata"))
	})
}

func (v *validator) timeZone(zone *doc.Node) {
	if zone.Kind() == doc.StringKind && !slices.Contains(timeZones(), zone.Str()) {
		v.refuse(zone, quote(zone.Str())+" is not in the IANA time zone database",
			text.Suggest(zone.Str(), timeZones(), "use a name such as Etc/UTC or Europe/Paris, or remove `timeZone`"))
	}
}

func (v *validator) schedule(n *doc.Node) {
	schedule := n.Str()
	if strings.Contains(schedule, "TZ") {
		v.refuse(n, "A schedule may not hold TZ or CRON_TZ", "move the zone to `timeZone`")
	} else if err := parseSchedule(schedule); schedule != "" && err != nil {
		v.refuse(n, "The schedule "+quote(schedule)+" "+err.Error(), `write minute, hour, day of month, month and day of week, as in "30 2 * * 1-5", or a word such as @daily`)
	}
}

// A cronField is one of a schedule's five.
type cronField struct {
	name      string
	low, high int
	// words stand for the numbers from low on.
	words []string
}

var cronFields = [...]cronField{
	{"minute", 0, 59, nil},
	{"hour", 0, 23, nil},
	{"day of month", 1, 31, nil},
	{"month", 1, 12, strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
	{"day of week", 0, 6, strings.Fields("sun mon tue wed thu fri sat")},
}

// parseSchedule returns an error that reads on from "The schedule".
func parseSchedule(schedule string) error {
	if interval, found := strings.CutPrefix(schedule, "@every "); found {
		if _, err := time.ParseDuration(interval); err != nil {
			return errors.New("needs a duration such as 1h30m")
		}
		return nil
	}
	if strings.HasPrefix(schedule, "@") {
		if !slices.Contains([]string{"@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"}, schedule) {
			return errors.New("is not a word that Kubernetes knows")
		}
		return nil
	}
	fields := strings.Fields(schedule)
	if len(fields) != len(cronFields) {
		return fmt.Errorf("must have 5 fields, not %d", len(fields))
	}
	for i, field := range cronFields {
		for term := range strings.SplitSeq(fields[i], ",") {
			if term != "" && !field.allows(term) {
				return fmt.Errorf("has %s for the %s, which takes %d to %d, rising ranges of those and steps above 0", quote(term), field.name, field.low, field.high)
			}
		}
	}
	return nil
}

func (f cronField) allows(term string) bool {
	span, step, hasStep := strings.Cut(term, "/")
	if n, err := strconv.Atoi(step); hasStep && (err != nil || n <= 0) {
		return false
	}
	from, to, isRange := strings.Cut(span, "-")
	if from == "*" || from == "?" {
		return true
	}
	if !isRange {
		to = from
	}
	low := f.number(from)
	high := f.number(to)
	return f.low <= low && low <= high && high <= f.high
}

// number returns -1 for what is neither a number nor one of the field's words.
func (f cronField) number(text string) int {
	if i := slices.Index(f.words, strings.ToLower(text)); i >= 0 {
		return f.low + i
	}
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return -1
}
