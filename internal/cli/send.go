package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
	"github.com/hookledger/hookledger/internal/value/secret"
)

type sendCommand struct {
	Source      string `required:"" help:"The source to send to. The event is written in its provider's format."`
	Type        string `help:"Such as message.sent, message.received or payment.succeeded. Default: message.delivered, or a payment where the provider has no messages."`
	EventID     string `name:"event-id" help:"The provider's event ID. Default: a new one."`
	MessageID   string `name:"message-id" aliases:"payment-id" help:"The provider's message or payment ID. If its IDs have a fixed format, one is derived from this. Default: from the event ID."`
	Account     string `help:"The account that pays. Default: the account that owns the number."`
	From        string `default:"+12025550100" help:"The sender."`
	To          string `default:"+12025550101" help:"The recipient."`
	Text        string `default:"Hello from hookledger send" help:"The message's text."`
	Segments    int    `help:"The number of segments in the message."`
	Reservation string `help:"The message's reservation ID."`
	Amount      string `help:"The amount. Required for a payment."`
	Currency    string `help:"The amount's currency. Required for a payment."`

	Repeat int           `default:"1" help:"How many times to send it, to imitate a provider's retries."`
	Age    time.Duration `help:"Backdate the signature by this much, such as 10m."`
	Tamper bool          `help:"Change the body after signing it."`
	Key    string        `env:"HOOKLEDGER_SEND_KEY" help:"Sign with this key instead of the source's newest secret."`
}

func (c sendCommand) Run(ctx context.Context, settings Settings) error {
	publicURL, err := settings.publicURL(settings.Addr)
	if err != nil {
		return err
	}
	if c.Repeat < 1 {
		return errors.New("--repeat must be at least 1")
	}
	return settings.withDatabase(ctx, func(database Database) error {
		from, err := c.sender(ctx, database, publicURL)
		if err != nil {
			return err
		}
		sample, err := c.sample(from.Source)
		for ; err == nil && sample.Attempt < c.Repeat; sample.Attempt++ {
			err = c.post(ctx, from, sample)
		}
		return err
	})
}

func (c sendCommand) sender(ctx context.Context, database Database, publicURL string) (sender.Sender, error) {
	target, err := source.Get(ctx, database.DB, ident.Source(c.Source))
	from := sender.Sender{Source: target, PublicURL: publicURL, Key: secret.Text(c.Key)}
	if err == nil && c.Tamper && target.Format().Traits().SendsSecret {
		err = errors.New("--tamper would not be noticed, as a token or password does not cover the body; give a wrong one with --key")
	}
	if err != nil || from.Key != "" {
		return from, err
	}
	if traits := target.Format().Traits(); traits.PublicKey {
		return from, fmt.Errorf("only %s can sign for this source; give a private key with --key, or run hookledger smoke", traits.Title)
	}
	keys, err := source.Keys(ctx, database.DB, database.Box, target.Name, time.Now())
	if err != nil {
		return from, err
	}
	newest := slices.IndexFunc(keys, func(key source.Secret) bool { return key.Purpose == source.Signing })
	if newest < 0 {
		return from, fmt.Errorf("the source %s has no active secret", target.Name)
	}
	from.Key = keys[newest].Text
	return from, nil
}

func (c sendCommand) sample(target source.Source) (sample provider.Sample, err error) {
	usual := "message.delivered"
	if !target.Format().Traits().Messages {
		usual = "payment.succeeded"
	}
	eventID := cmp.Or(c.EventID, "test-"+strings.ToLower(rand.Text()[:10]))
	sample = provider.Sample{
		EventID: eventID, SubjectID: cmp.Or(c.MessageID, "m-"+eventID), Type: event.Type(cmp.Or(c.Type, usual)),
		Account: ident.Account(c.Account), Text: c.Text, Segments: c.Segments, OccurredAt: time.Now(), SignedAt: time.Now().Add(-c.Age),
	}
	if sample.From, err = address.ParseTyped("--from", c.From); err != nil {
		return sample, err
	}
	if sample.To, err = address.ParseTyped("--to", c.To); err != nil {
		return sample, err
	}
	if sample.Reservation = ident.Minted[ident.Reservation](c.Reservation); sample.Reservation == "" && c.Reservation != "" {
		return sample, errors.New("--reservation must be a reservation's ID, which starts with rsv_")
	}
	if c.Amount != "" || sample.PaymentKind() != "" {
		amount, err := money.Parse("--amount", c.Amount)
		if err != nil {
			return sample, err
		}
		sample.Amount = &amount
	}
	if c.Currency != "" || sample.PaymentKind() != "" {
		sample.Currency, err = money.ParseAnyCurrency("--currency", c.Currency)
	}
	return sample, err
}

func (c sendCommand) post(ctx context.Context, from sender.Sender, sample provider.Sample) error {
	request, err := from.Sign(sample)
	if err != nil {
		return err
	}
	stated := from.Source.Format().Parse(request, from.Source.Settings())[0]
	if lost := lostFlag(sample, stated.Facts); lost != "" && from.Source.IsCustom() {
		return fmt.Errorf("the source's mapping has no field that could carry %s", lost)
	}
	request.Header.Set("User-Agent", intake.SendAgent)
	if c.Tamper {
		request = sender.Tamper(request)
	}
	reply, err := sender.Post(ctx, request)
	if err != nil {
		return fmt.Errorf("no answer; is hookledger serve running at %s? (%w)", from.PublicURL, err)
	}
	if reply.Outcome == "" {
		return fmt.Errorf("%s answered %d with no outcome. %s", from.PublicURL, reply.Status, reply.Detail)
	}
	words := []string{stated.ID + ":", fmt.Sprint(reply.Status), string(reply.Outcome), string(reply.Signal), reply.Event.String(), reply.Detail}
	fmt.Println(strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "))
	return nil
}

// lostFlag names a flag that affects billing but is missing from the signed request.
func lostFlag(asked provider.Sample, stated *event.Facts) string {
	switch {
	case stated == nil || stated.Message == nil:
		return ""
	case asked.Account != "" && stated.Account != asked.Account:
		return "--account"
	case asked.Reservation != stated.Message.Reservation:
		return "--reservation"
	case asked.Segments != 0 && stated.Message.Segments != asked.Segments:
		return "--segments"
	}
	return ""
}
