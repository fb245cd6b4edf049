package api

import (
	"cmp"

	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

func reservationRoutes() []route {
	return append(reservationReads(auth.ReadReservations),
		post("/quotes", auth.Reserve, quote),
		post("/reservations", auth.Reserve, reserve).creates(),
		post("/reservations/:id/link", auth.Reserve, linkReservation),
		post("/reservations/:id/release", auth.Reserve, releaseReservation),
	)
}

// reservationReads serve a customer's key too, and keep any key that has an account to that one.
func reservationReads(permission auth.Permission) []route {
	return []route{
		listBy("/reservations", permission, reservation.ParseFilter, listReservations, presentReservation),
		get("/reservations/:id", permission, getReservation),
	}
}

// reservationReply is an allow-list, as customers read it: nothing here may name a provider.
type reservationReply struct {
	ID        ident.Reservation `json:"id"`
	Account   ident.Account     `json:"account"`
	Reference string            `json:"reference"`
	State     reservation.State `json:"state"`
	Amount    money.Amount      `json:"amount"`
	Currency  money.Currency    `json:"currency"`
	Segments  int               `json:"segments"`
	Channel   event.Channel     `json:"channel"`
	From      optional          `json:"from"`
	To        address.Address   `json:"to"`
	Message   ident.Message     `json:"message"`
	ExpiresAt instant           `json:"expires_at"`
	CreatedAt instant           `json:"created_at"`
}

func presentReservation(r reservation.Reservation) reservationReply {
	return reservationReply{
		ID: r.ID, Account: r.Account, Reference: r.Reference, State: r.State, Amount: r.Amount, Currency: r.Currency, Segments: r.Segments,
		Channel: r.Channel, From: optional(r.Own), To: r.Outside, Message: r.Message, ExpiresAt: instant(r.ExpiresAt), CreatedAt: instant(r.CreatedAt),
	}
}

func listReservations(c *call, filter reservation.Filter, page query.Page) (query.List[reservation.Reservation], error) {
	if err := c.restrictToOwn(&filter.Account); err != nil {
		return query.List[reservation.Reservation]{}, err
	}
	return reservation.List(c.ctx, c.DB, filter, page)
}

func getReservation(c *call) (reservationReply, error) {
	found, err := reservation.Get(c.ctx, c.DB, idOf[ident.Reservation](c))
	if c.caller.Account != "" {
		err = c.checkOwn("reservation", found.Account, err)
	}
	return presentReservation(found), err
}

type quoteBody struct {
	Account  ident.Account `json:"account"`
	From     string        `json:"from"`
	To       string        `json:"to"`
	Channel  string        `json:"channel"`
	Category string        `json:"category"`
	Text     string        `json:"text"`
	Segments *int          `json:"segments"`
}

type quoteReply struct {
	Amount   *money.Amount  `json:"amount"`
	Currency money.Currency `json:"currency"`
	Segments int            `json:"segments"`
	Allowed  bool           `json:"allowed"`
	Reason   optional       `json:"reason"`
}

func quote(c *call, body quoteBody) (quoteReply, error) {
	outside := c.restrictToOwn(&body.Account)
	ask, err := reservation.Draft(body).ForQuote()
	if err := cmp.Or(outside, err); err != nil {
		return quoteReply{}, err
	}
	quoted, err := intake.Quote(c.ctx, c.DB, ask)
	return quoteReply{quoted.Amount, quoted.Currency, quoted.Segments, quoted.Refusal == "", optional(quoted.Refusal)}, err
}

type reserveBody struct {
	quoteBody
	Reference        string `json:"reference"`
	ExpiresInSeconds *int   `json:"expires_in_seconds"`
}

type grantReply struct {
	reservationReply
	PassToProvider []intake.Pass `json:"pass_to_provider"`
}

func reserve(c *call, body reserveBody) (grantReply, error) {
	outside := c.restrictToOwn(&body.Account)
	ask, err := reservation.Draft(body.quoteBody).ForReservation(body.Reference, body.ExpiresInSeconds)
	if err := cmp.Or(outside, err); err != nil {
		return grantReply{}, err
	}
	granted, err := c.Intake.Reserve(ask)
	c.markRepeat(granted.Repeated)
	return grantReply{presentReservation(granted.Reservation), all(granted.Passes)}, err
}

func (c *call) asker() reservation.Asker {
	return reservation.Asker{Actor: c.actor, Within: c.caller.Account}
}

type linkBody struct {
	Source    ident.Source `json:"source"`
	MessageID string       `json:"message_id"`
}

func linkReservation(c *call, body linkBody) (reservationReply, error) {
	linked, err := c.Intake.Link(c.ctx, c.asker(), idOf[ident.Reservation](c), body.Source, body.MessageID)
	return presentReservation(linked), err
}

func releaseReservation(c *call, _ none) (reservationReply, error) {
	released, err := c.Intake.Release(c.asker(), idOf[ident.Reservation](c))
	return presentReservation(released), err
}
