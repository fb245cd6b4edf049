package content

import (
	"iter"
	"regexp"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/text"
)

// As long as WhatsApp's longest text. The rest stays in the raw request.
const maxListBytes = 4096

var (
	// A token may let its holder resume a form, and a hash tells a reader nothing.
	hiddenName = regexp.MustCompile(`(?i)^(flow_?token|sha256)$`)
	linkName   = regexp.MustCompile(`(?i)(url|uri|link)$`)
)

// Trace describes content of any shape by its names and values. Links become attachments, since their hosts name providers.
func Trace(message *event.Message, label string, leaves iter.Seq2[string, string]) {
	var found list
	linked := false
	for name, value := range leaves {
		switch {
		case hiddenName.MatchString(name):
		case strings.HasPrefix(value, "http") && linkName.MatchString(name):
			if len(value) <= payload.MaxURLBytes {
				payload.Attach(message, event.Attachment{URL: strings.Clone(value)})
				linked = true
			}
		case !found.add(spaced(name) + ": " + value):
			found.describe(message, label)
			return
		}
	}
	if linked || found.Len() > 0 {
		describe(message, labelled(label, found.String()))
	}
}

// list joins details, up to maxListBytes.
type list struct{ strings.Builder }

// add reports whether there is room for more.
func (l *list) add(detail string) bool {
	room := maxListBytes - l.Len()
	if detail == "" || room <= 0 {
		return room > 0
	}
	if l.Len() > 0 {
		l.WriteString("; ")
	}
	if len(detail) > room {
		l.WriteString(text.Clip(detail, room) + "…")
		return false
	}
	l.WriteString(detail)
	return true
}

func (l *list) describe(message *event.Message, label string) {
	if l.Len() > 0 {
		describe(message, labelled(label, l.String()))
	}
}
