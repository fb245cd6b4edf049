package twilio

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/payload"
	"github.com/hookledger/hookledger/internal/value/event"
)

// spelling names the fields that a form and a stream's event share.
type spelling struct{ sid, from, to, body, segments, errorCode, userID, channel string }

func (s spelling) readSid(fields payload.Fields) string {
	sid := fields.ID(s.sid)
	if !messageSid.MatchString(sid) {
		fields.Refuse(s.sid, "must be SM or MM followed by 32 hexadecimal digits")
	}
	return sid
}

func (s spelling) readMessage(fields payload.Fields, sid string, status event.Status) *event.Message {
	message := &event.Message{
		ID:        sid,
		Status:    status,
		Channel:   messaging.ChannelOf(sid, fields.Label(s.to), fields.Label(s.from)),
		From:      fields.OptionalAddress(s.from),
		To:        fields.OptionalAddress(s.to),
		Text:      fields.Text(s.body),
		Segments:  fields.Segments(s.segments),
		ErrorCode: fields.Code(s.errorCode),
	}
	// A Messaging Service reports a message before it has picked a sender, and with it the channel.
	if usual := channelOfSid(sid); message.From == "" && message.Channel == usual {
		message.Channel = messaging.ChannelOf(sid, fields.Label(s.channel)+":")
		message.ChannelAssumed = message.Channel == usual && status != event.Received
	}
	message.Charge = messaging.ChargeOf(message.Channel, status)
	if message.Channel == event.WhatsApp {
		provider.SetUserID(message, fields.Apart().OptionalAddress(s.userID))
	}
	if status == event.Received {
		if message.From == "" {
			fields.Require(s.from)
		}
		fields.Require(s.to)
	}
	provider.LimitRCSCount(message, !hasMedia(sid))
	return message
}

// withQuery adds what a status callback does not state. The sender can put that in its URL, which is signed.
func withQuery(fields payload.Fields, word string, message *event.Message, called signedURL) *event.Facts {
	query := payload.Form(called.values())
	// The sender counts before the channel is picked, and so counts an SMS.
	if count := query.Segments("segments"); message.Channel != event.RCS {
		message.Segments = cmp.Or(message.Segments, count)
	}
	if category := query.Word("category"); category != "" && message.Terms == nil {
		message.Terms = &event.Terms{Category: category}
	}
	message.Reservation = query.Reservation("reservation")
	facts := &event.Facts{ProviderType: word, Account: query.Account("account"), Message: message}
	fields.Fail(query.Err())
	return facts
}
