package api

import (
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
)

func destinationRoutes() []route {
	return []route{
		listBy("/destinations", auth.Administer, noFilter, listDestinations, presentDestinationRow),
		post("/destinations", auth.Administer, createDestination).creates(),
		get("/destinations/:id", auth.Administer, getDestination),
		patch("/destinations/:id", auth.Administer, changeDestination),
		remove("/destinations/:id", auth.Administer, deleteDestination),
		post("/destinations/:id/disable", auth.Administer, withReason(destination.Disable, getDestination)),
		post("/destinations/:id/enable", auth.Administer, withReason(destination.Enable, getDestination)),
		post("/destinations/:id/rotate", auth.Administer, rotateDestination),
	}
}

type destinationReply struct {
	ID   outbox.DestinationID `json:"id"`
	Name string               `json:"name"`
	// Null on staff's, which hears of every account and sees the providers' IDs.
	Account optional `json:"account"`
	// Without any password, or a Slack URL's path.
	URL      string             `json:"url"`
	Format   destination.Format `json:"format"`
	Types    []outbox.Type      `json:"types"`
	Disabled bool               `json:"disabled"`
	// It was disabled because its receiver answered 410.
	Gone        bool     `json:"gone"`
	PausedUntil *instant `json:"paused_until"`
	// untried, healthy, failing, down, paused or disabled.
	Health      destination.Health `json:"health"`
	LastProblem optional           `json:"last_problem"`
	LastSentAt  *instant           `json:"last_sent_at"`
	CreatedAt   instant            `json:"created_at"`
}

func presentDestination(d destination.Destination) destinationReply {
	return destinationReply{
		ID: d.ID, Name: d.Name, Account: optional(d.Account), URL: d.URL, Format: d.Format, Types: all(d.Types), Disabled: d.Disabled,
		Gone: d.Gone, PausedUntil: (*instant)(d.PausedUntil),
		Health: d.Health(), LastProblem: optional(d.LastProblem), LastSentAt: (*instant)(d.LastSentAt), CreatedAt: instant(d.CreatedAt),
	}
}

type destinationRowReply struct {
	destinationReply
	// Notifications in that state, counted up to 10,000.
	Waiting int `json:"waiting"`
	Failed  int `json:"failed"`
}

func presentDestinationRow(r destination.Row) destinationRowReply {
	return destinationRowReply{presentDestination(r.Destination), r.Waiting, r.Failed}
}

func listDestinations(c *call, _ none, page query.Page) (query.List[destination.Row], error) {
	return destination.List(c.ctx, c.DB, page)
}

func getDestination(c *call) (destinationReply, error) {
	found, err := destination.Get(c.ctx, c.DB, idOf[outbox.DestinationID](c))
	return presentDestination(found), err
}

type destinationBody struct {
	URL     string `json:"url"`
	Name    string `json:"name"`
	Account string `json:"account"`
	// standard or slack.
	Format string   `json:"format"`
	Types  []string `json:"types"`
}

type newDestinationReply struct {
	destinationReply
	// Shown this once.
	Secret string `json:"secret"`
}

func createDestination(c *call, body destinationBody) (newDestinationReply, error) {
	created, signing, err := destination.Create(c.ctx, c.DB, c.Box, c.actor, destination.Draft{
		Name: body.Name, URL: body.URL, Account: body.Account, Format: body.Format, Types: body.Types, AllowPrivate: c.AllowPrivateDestinations,
	})
	return newDestinationReply{presentDestination(created), signing.Reveal()}, err
}

type destinationChangesBody struct {
	URL      *string   `json:"url"`
	Name     *string   `json:"name"`
	Types    *[]string `json:"types"`
	Disabled *bool     `json:"disabled"`
	Reason   string    `json:"reason"`
}

func changeDestination(c *call, body destinationChangesBody) (destinationReply, error) {
	changed, err := destination.Change(c.ctx, c.DB, c.Box, c.actor, idOf[outbox.DestinationID](c), destination.Changes{
		Name: body.Name, URL: body.URL, Types: body.Types, Disabled: body.Disabled, Reason: body.Reason, AllowPrivate: c.AllowPrivateDestinations,
	})
	return presentDestination(changed), err
}

func deleteDestination(c *call) error {
	return destination.Delete(c.ctx, c.DB, c.actor, idOf[outbox.DestinationID](c), "")
}

type rotationBody struct {
	// Otherwise the old secret signs beside the new one for a day.
	DropOld bool `json:"drop_old"`
}

// rotateDestination reads first, so that nothing can fail between making the secret and showing it.
func rotateDestination(c *call, body rotationBody) (newDestinationReply, error) {
	found, err := getDestination(c)
	if err != nil {
		return newDestinationReply{}, err
	}
	signing, err := destination.Rotate(c.ctx, c.DB, c.Box, c.actor, found.ID, body.DropOld)
	return newDestinationReply{found, signing.Reveal()}, err
}
