package views

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/value/event"
)

// Tone is a colour with a meaning. It always accompanies a word.
type Tone string

// The tones. The last three only tell neighbours apart, as in a chart of outcomes.
const (
	Neutral Tone = "neutral"
	Good    Tone = "good"
	Info    Tone = "info"
	Warn    Tone = "warn"
	Bad     Tone = "bad"
	Violet  Tone = "violet"
	Orange  Tone = "orange"
	Pink    Tone = "pink"
)

func (t Tone) class() string { return "tone-" + string(cmp.Or(t, Neutral)) }

// "held" is both an outcome and a state.
var tones = map[string]Tone{
	string(event.Accepted):          Good,
	string(event.Duplicate):         Info,
	string(event.Conflict):          Violet,
	string(event.Held):              Warn,
	string(event.RejectedSignature): Bad,
	string(event.RejectedWindow):    Orange,
	string(event.RejectedMalformed): Pink,
	string(event.Sent):              Info,
	string(event.Failed):            Bad,
	string(event.Undelivered):       Orange,
	string(event.Delivered):         Good,
	string(event.Read):              Good,
	string(event.Received):          Good,
	string(event.StateApplied):      Good,
}

// ToneOf is the tone of an outcome, a message's status or an event's state. Any other word is neutral.
func ToneOf[T ~string](word T) Tone { return cmp.Or(tones[string(word)], Neutral) }
