package sheet

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
)

var (
	// The time of day and its zone, wherever they stand: some logs put them before the date.
	clockPart = regexp.MustCompile(`(?:^|[ t,])(\d{1,2}):(\d\d)(?::(\d\d)([.,]\d{1,9})?)? ?([ap]m\b)? ?(?:\(?(` + zoneNames + `)\b\)?)? ?` +
		// After an offset, a zone's name adds nothing.
		`(?:([+-]\d\d?(?::?\d\d)?)(?: (?:` + zoneNames + `)\b| \([\pL ]+\))?)?`)
	dateWords = regexp.MustCompile(`\d+(?:st|nd|rd|th)?|\pL+`)
	dateMarks = regexp.MustCompile(`^[\pL\d ,./-]+$`)
	// A date cell that has lost its format is a count of days: these are the years 2009 to 2064.
	daySerial = regexp.MustCompile(`^[45]\d{4}([.,]\d{1,20})?$`)
	offset    = regexp.MustCompile(`^([+-])(\d\d?):?(\d\d)?`)
)

// Earlier or later than these, a cell is a typo or some other number.
const firstYear, lastYear = 1970, 2199

// Time reads a date or a time, in UTC unless the cell states an offset.
func (r *Row) Time(column string) time.Time {
	text := r.Text(column)
	if text == "" {
		return time.Time{}
	}
	dayLeads, monthLeads := readings(text)
	if dayLeads.IsZero() && daySerial.MatchString(text) {
		dayLeads = serialTime(decimal.RequireFromString(strings.Replace(text, ",", ".", 1)), r.table.date1904)
	}
	switch {
	case dayLeads.IsZero() && monthLeads.IsZero():
		if problem := zoneProblem(text); problem != "" {
			r.Fail(column, "%.40q %s", text, problem)
		}
		r.Fail(column, "%.40q is not a date from %d to %d such as 2026-01-05 or 2026-01-05T10:00:00Z", text, firstYear, lastYear)
		return time.Time{}
	case monthLeads.IsZero() || monthLeads.Equal(dayLeads):
		return dayLeads
	case dayLeads.IsZero():
		return monthLeads
	}
	day, _, _ := strings.Cut(text, " ")
	switch seen := r.styles(survey{place: r.place(column), dates: true}, dateStyle); {
	case seen == monthFirst:
		return monthLeads
	// Wherever dates are written with points, the day comes first.
	case seen == dayFirst, seen == 0 && strings.Count(day, ".") >= 2:
		return dayLeads
	}
	r.Fail(column, "%.40q could be %s or %s, and the rest of the column does not settle it; write it as %s or %s", text,
		dayLeads.Format("2 January"), monthLeads.Format("2 January"), dayLeads.Format(time.DateOnly), monthLeads.Format(time.DateOnly))
	return time.Time{}
}

func dateStyle(text string) style {
	switch dayLeads, monthLeads := readings(text); {
	case dayLeads.IsZero() == monthLeads.IsZero():
		return 0
	case monthLeads.IsZero():
		return dayFirst
	default:
		return monthFirst
	}
}

func plausible(at time.Time) time.Time {
	if at.Year() < firstYear || at.Year() > lastYear {
		return time.Time{}
	}
	return at.UTC()
}

// readings returns what text means with the day before the month, and with the
// month before the day. A spelling that leaves no doubt gives the same time
// twice, and a reading that cannot be is zero.
func readings(text string) (dayLeads, monthLeads time.Time) {
	// Most logs have one of these, which are read many times faster than the rest.
	for _, layout := range []string{time.RFC3339, time.DateTime} {
		if at, err := time.Parse(layout, text); err == nil {
			return plausible(at), plausible(at)
		}
	}
	if unix, err := strconv.ParseInt(text, 10, 64); err == nil && (len(text) == 10 || len(text) == 13) && text[0] == '1' {
		at := time.UnixMilli(unix)
		if len(text) == 10 {
			at = time.Unix(unix, 0)
		}
		return plausible(at), plausible(at)
	}
	date, sinceMidnight, ok := cutClock(strings.Join(strings.Fields(strings.ToLower(text)), " "))
	if !ok || !dateMarks.MatchString(date) {
		return dayLeads, monthLeads
	}
	on := func(year, month, day string) time.Time {
		if len(year) == 2 {
			year = "20" + year
		}
		midnight, err := time.Parse("2006 1 2", year+" "+month+" "+day)
		if err != nil {
			return time.Time{}
		}
		return plausible(midnight.Add(sinceMidnight))
	}
	var at time.Time
	switch numbers, month, ok := splitDate(date); {
	case !ok:
	case month != "" && len(numbers) == 2 && len(numbers[0]) == 4:
		at = on(numbers[0], month, numbers[1])
	case month != "" && len(numbers) == 2:
		at = on(numbers[1], month, numbers[0])
	case month != "":
	case len(numbers) == 1 && len(numbers[0]) == 8:
		at = on(numbers[0][:4], numbers[0][4:6], numbers[0][6:])
	case len(numbers) == 3 && len(numbers[0]) == 4:
		at = on(numbers[0], numbers[1], numbers[2])
	// 26-01-05 is as likely to start with its year as to end with it.
	case len(numbers) == 3 && (len(numbers[2]) == 4 || !strings.Contains(date, "-")):
		return on(numbers[2], numbers[1], numbers[0]), on(numbers[2], numbers[0], numbers[1])
	}
	return at, at
}

// splitDate returns a date's numbers, and the number of the month that it names in English, if it does.
func splitDate(date string) (numbers []string, month string, ok bool) {
	for _, word := range dateWords.FindAllString(date, 8) {
		if digits := strings.TrimRight(word, "stndrh"); isDigits(digits) {
			numbers = append(numbers, digits)
			continue
		}
		abbreviates := func(name string) bool { return len(word) >= 3 && strings.HasPrefix(strings.ToLower(name), word) }
		known := word == "at" || word == "of" || word == "utc"
		for index := range 12 {
			if month == "" && abbreviates(time.Month(index+1).String()) {
				month, known = strconv.Itoa(index+1), true
			}
			known = known || abbreviates(time.Weekday(index%7).String())
		}
		if !known {
			return nil, "", false
		}
	}
	return numbers, month, true
}

// cutClock takes the time of day out of text, and returns it as a span from that date's midnight in UTC.
func cutClock(text string) (date string, sinceMidnight time.Duration, ok bool) {
	clock := clockPart.FindStringSubmatch(text)
	if clock == nil {
		return text, 0, true
	}
	hour, minute, second := atoi(clock[1]), atoi(clock[2]), atoi(clock[3])
	zone := offset.FindStringSubmatch(cmp.Or(clock[7], zoneOffsets[clock[6]]))
	if zone == nil || atoi(zone[2]) > 14 || atoi(zone[3]) > 59 {
		return "", 0, false
	}
	if hour > 23 || minute > 59 || second > 59 || (clock[5] != "" && hour > 12) {
		return "", 0, false
	}
	switch clock[5] {
	case "am":
		hour %= 12
	case "pm":
		hour = hour%12 + 12
	}
	ahead := atoi(zone[1]+"1") * (atoi(zone[2])*60 + atoi(zone[3]))
	sinceMidnight = time.Duration(hour*60+minute-ahead)*time.Minute + time.Duration(second)*time.Second
	if fraction := clock[4]; fraction != "" {
		sinceMidnight += time.Duration(atoi((fraction[1:] + "00000000")[:9]))
	}
	return strings.Replace(text, clock[0], " ", 1), sinceMidnight, true
}

// atoi reads digits that a pattern has matched; a part that was left out is zero.
func atoi(digits string) int {
	value, _ := strconv.Atoi(digits)
	return value
}
