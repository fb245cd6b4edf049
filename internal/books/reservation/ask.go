package reservation

import (
	"cmp"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/books/rates"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/segment"
	"github.com/hookledger/hookledger/internal/value/text"
)

const (
	defaultLifetime = 15 * time.Minute
	// As far ahead as Twilio schedules a message.
	maxLifetime = 35 * 24 * time.Hour
)

// Draft is a message as a platform describes it.
type Draft struct {
	Account                           ident.Account
	From, To, Channel, Category, Text string
	// Segments is nil where the text is to be counted.
	Segments *int
}

// Ask is a validated request for a quote or a reservation. A quote has no reference or lifetime.
type Ask struct {
	Key
	Own, Outside address.Address
	Channel      event.Channel
	Category     string
	Text         string
	Segments     int
	Lifetime     time.Duration
	// Sandbox is set by a smoke run, which alone may use its account.
	Sandbox bool
}

// Asker is who links or releases a reservation.
type Asker struct {
	Actor audit.Actor
	// Within is set where the reservation must be that account's.
	Within ident.Account
}

// Key is a reservation's idempotency key: asking twice with one key reserves once.
type Key struct {
	Account   ident.Account `json:"account"`
	Reference string        `json:"reference"`
}

// Key returns the reservation's key.
func (r Reservation) Key() Key { return Key{r.Account, r.Reference} }

// ForQuote checks the draft.
func (d Draft) ForQuote() (Ask, error) {
	ask := Ask{Key: Key{Account: d.Account}, Text: d.Text}
	var errs [7]error
	errs[0] = text.CheckID("account", d.Account.String())
	ask.Outside, errs[1] = address.ParseTyped("to", d.To)
	if strings.TrimSpace(d.From) != "" {
		ask.Own, errs[2] = address.ParseTyped("from", d.From)
	}
	ask.Channel, errs[3] = rates.ParseChannel(cmp.Or(strings.TrimSpace(d.Channel), string(event.ChannelInAddress(d.To, d.From)), string(event.SMS)))
	ask.Category, errs[4] = rates.ParseCategory(d.Category)
	if len(d.Text) > event.MaxTextBytes {
		errs[5] = fault.Invalid("text", "is %d bytes long; the limit is %d", len(d.Text), event.MaxTextBytes)
	}
	if d.Segments != nil {
		if ask.Segments = *d.Segments; ask.Segments < 1 || ask.Segments > segment.Max {
			errs[6] = fault.Invalid("segments", "must be from 1 to %d; leave it out to have the text counted", segment.Max)
		}
	}
	return ask, cmp.Or(errs[:]...)
}

// ForReservation is ForQuote with a reference, and a lifetime in seconds unless that is the usual one.
func (d Draft) ForReservation(reference string, seconds *int) (Ask, error) {
	ask, err := d.ForQuote()
	ask.Reference, ask.Lifetime = strings.TrimSpace(reference), defaultLifetime
	if err = cmp.Or(err, text.CheckID("reference", ask.Reference)); err != nil || seconds == nil {
		return ask, err
	}
	if most := int(maxLifetime.Seconds()); *seconds < 1 || *seconds > most {
		return ask, fault.Invalid("expires_in_seconds", "must be from 1 to %d, which is 35 days", most)
	}
	ask.Lifetime = time.Duration(*seconds) * time.Second
	return ask, nil
}
