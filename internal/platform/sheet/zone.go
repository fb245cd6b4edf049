package sheet

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// zoneOffsets has the names that mean one offset wherever messages are sent from.
var zoneOffsets = map[string]string{
	"": "+0", "z": "+0", "utc": "+0", "gmt": "+0",
	// Europe and Africa.
	"wet": "+0", "west": "+1", "cet": "+1", "cest": "+2", "mez": "+1", "mesz": "+2", "eet": "+2", "eest": "+3",
	"msk": "+3", "trt": "+3", "idt": "+3", "wat": "+1", "cat": "+2", "sast": "+2", "eat": "+3",
	// The Americas.
	"nst": "-3:30", "ndt": "-2:30", "adt": "-3", "est": "-5", "edt": "-4", "mst": "-7", "mdt": "-6", "pst": "-8", "pdt": "-7",
	"akst": "-9", "akdt": "-8", "hst": "-10", "hdt": "-9", "brt": "-3", "art": "-3", "cot": "-5", "pet": "-5",
	// Asia and Oceania.
	"pkt": "+5", "npt": "+5:45", "ict": "+7", "wib": "+7", "wita": "+8", "wit": "+9", "hkt": "+8", "sgt": "+8", "myt": "+8", "pht": "+8",
	"jst": "+9", "kst": "+9", "awst": "+8", "acst": "+9:30", "acdt": "+10:30", "aest": "+10", "aedt": "+11", "nzst": "+12", "nzdt": "+13",
}

// zoneReadings has the names that mean several.
var zoneReadings = map[string]string{
	"ast": "-04:00 (Atlantic) or +03:00 (Arabia)",
	"bst": "+01:00 (British Summer Time) or +06:00 (Bangladesh)",
	"cdt": "-05:00 (North America) or -04:00 (Cuba)",
	"cst": "-06:00 (North America), +08:00 (China) or -05:00 (Cuba)",
	"ist": "+05:30 (India), +01:00 (Ireland) or +02:00 (Israel)",
	"sst": "-11:00 (Samoa) or +08:00 (Singapore)",
	"gst": "+04:00 (Gulf) or -02:00 (South Georgia)",
}

var (
	// zoneNames is a pattern for a name from either list.
	zoneNames = strings.Join(slices.Concat(slices.Sorted(maps.Keys(zoneOffsets))[1:], slices.Sorted(maps.Keys(zoneReadings))), "|")
	// wordAfterClock is where a zone's name stands, known or not.
	wordAfterClock = regexp.MustCompile(`\d:\d\d(?:[.,]\d+)? *(?:(?i:[ap]m) +)?(\(?\pL[\pL/_]*\)?)`)
)

// zoneProblem says what to do about a time that could be read but for its zone, and is else empty.
func zoneProblem(text string) string {
	found := wordAfterClock.FindStringSubmatchIndex(text)
	if found == nil {
		return ""
	}
	name := strings.Trim(text[found[2]:found[3]], "()")
	if dayLeads, monthLeads := readings(text[:found[2]] + text[found[3]:]); dayLeads.IsZero() && monthLeads.IsZero() {
		return ""
	}
	switch lower := strings.ToLower(name); {
	case lower == "am" || lower == "pm":
		return ""
	case zoneReadings[lower] != "":
		return fmt.Sprintf("is in %s, which could be %s; replace %[1]s in the column with the offset that is meant", name, zoneReadings[lower])
	}
	return fmt.Sprintf("is in the time zone %.40q, whose offset is not known; replace that in the column with its offset, such as +01:00", name)
}
