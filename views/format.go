package views

import (
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// Count writes a number with separators: 12,345.
func Count[N ~int | ~int64](n N) string { return grouped(strconv.FormatInt(int64(n), 10)) }

// cappedCount is Count for a count that may have stopped at a limit: 10,000+.
func cappedCount(count int, stopped bool) string {
	if stopped {
		return Count(count) + "+"
	}
	return Count(count)
}

// Plural writes a count with its noun: "1 entry", "3 entries".
func Plural[N ~int | ~int64](n N, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return Count(n) + " " + many
}

// grouped puts separators in the whole part of a numeral.
func grouped(numeral string) string {
	end := strings.IndexByte(numeral+".", '.')
	for at := end - 3; at > 0 && numeral[at-1] != '-'; at -= 3 {
		numeral = numeral[:at] + "," + numeral[at:]
	}
	return numeral
}

// Words turns a code into a label: "no_rate" is "No rate".
func Words[T ~string](code T) string {
	words := strings.Split(string(code), "_")
	for i, word := range words {
		if word == "id" || word == "url" {
			words[i] = strings.ToUpper(word)
		}
	}
	return capital(strings.Join(words, " "))
}

// channelName spells a channel as people do. Senders may name any channel, so an unknown one only gains a capital.
func channelName(channel event.Channel) string {
	switch channel {
	case "sms", "mms", "rcs":
		return strings.ToUpper(string(channel))
	case "whatsapp":
		return "WhatsApp"
	}
	return Words(channel)
}

func capital(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Sentence gives a phrase its capital and full stop. A first word that is an
// address or an ID, rather than all letters, keeps its spelling.
func Sentence(phrase string) string {
	first, _, _ := strings.Cut(phrase, " ")
	if !strings.ContainsFunc(first, func(r rune) bool { return !unicode.IsLetter(r) }) {
		phrase = capital(phrase)
	}
	return strings.TrimSuffix(phrase, ".") + "."
}

// Explain words a fault as a sentence. Its field is the subject, unless the message has one of its own.
func Explain(problem *fault.Error) string {
	if first, _, _ := strings.Cut(problem.Message, " "); first == "there" || first == "the" {
		return Sentence(problem.Message)
	}
	return Sentence(strings.TrimSpace(Words(problem.Field) + " " + problem.Message))
}

// Stamp writes a time for a URL's "from" or "to". The zero time is empty.
func Stamp(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.RFC3339Nano)
}

// UTC writes a time for a sentence.
func UTC(at time.Time) string { return at.UTC().Format(time.DateTime) + " UTC" }

// roughly writes a length of time in one unit, rounded down.
func roughly(length time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case length >= 2*day:
		return Plural(length/day, "day", "days")
	case length >= 2*time.Hour:
		return Plural(length/time.Hour, "hour", "hours")
	case length >= 2*time.Minute:
		return Plural(length/time.Minute, "minute", "minutes")
	default:
		return Plural(max(length, 0)/time.Second, "second", "seconds")
	}
}

// abbreviated splits a minted ID into its prefix, the part that a table hides, and its random tail.
func abbreviated(id string) (head, middle, tail string) {
	const prefixLength, tailLength = 4, 8
	if len(id) <= prefixLength+tailLength {
		return id, "", ""
	}
	return id[:prefixLength], id[prefixLength : len(id)-tailLength], id[len(id)-tailLength:]
}
