package clock

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAStepIsBelievedOnlyOnceItHasLasted(t *testing.T) {
	const month, s, m = 40 * 24 * time.Hour, time.Second, time.Minute
	// Each clock, and the answer, is given as its distance from the true time.
	type moment struct{ uptime, database, own, want time.Duration }
	for name, story := range map[string][]moment{
		"a small step":                   {{0, 0, 0, 0}, {s, -5 * s, 0, -5 * s}},
		"ahead from the start":           {{0, 6 * m, 0, 6 * m}, {s, 6 * m, 0, 6 * m}},
		"far ahead from the start":       {{0, month, 0, 0}, {10 * m, month, 0, 0}, {11 * m, 0, 0, 0}},
		"this server boots far ahead":    {{0, 0, month, 0}, {3 * s, 0, 0, 0}},
		"this server boots far behind":   {{0, 0, -month, -month}, {3 * s, 0, 0, 0}},
		"forward and back":               {{0, 0, 0, 0}, {s, month, 0, 0}, {4 * s, month, 0, 0}, {5 * s, 0, 0, 0}},
		"backward and back":              {{0, 0, 0, 0}, {s, -month, 0, 0}, {5 * s, 0, 0, 0}},
		"one machine, forward and back":  {{0, 0, 0, 0}, {s, month, month, 0}, {4 * m, month, month, 0}, {5 * m, 0, 0, 0}},
		"two short steps do not add up":  {{0, 0, 0, 0}, {m, 6 * m, 0, 0}, {2 * m, 0, 0, 0}, {9 * m, 6 * m, 0, 0}},
		"a correction lasts":             {{0, -6 * m, 0, -6 * m}, {m, 0, 0, -6 * m}, {6 * m, 0, 0, 0}, {7 * m, 0, 0, 0}},
		"both are corrected":             {{0, -month, -month, -month}, {m, 0, 0, -month}, {6 * m, 0, 0, 0}},
		"the database alone stays wrong": {{0, 0, 0, 0}, {m, month, 0, 0}, {60 * m, month, 0, 0}},
		"this server alone steps":        {{0, 0, 0, 0}, {m, 0, month, 0}, {60 * m, 0, month, 0}},
	} {
		var clock steadyClock
		for _, at := range story {
			truth := time.Date(2026, 12, 30, 0, 0, 0, 0, time.UTC).Add(at.uptime)
			got := clock.read(truth.Add(at.database), truth.Add(at.own), at.uptime)
			assert.Equal(t, Reading{Time: truth.Add(at.want), Off: at.database - at.want}, got, "%s, at %s", name, at.uptime)
		}
	}
}
