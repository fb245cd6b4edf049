package api

import (
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
)

func destinationRoutes() []route {
	return []route{
		listAll("/destinations", auth.Administer, destination.List, presentDestinationRow),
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
	ID          outbox.DestinationID `json:"id"`
	Name        string               `json:"name"`
	Account     optional             `json:"account"`
	URL         string               `json:"url"`
	Format      destination.Format   `json:"format"`
	Types       []outbox.Type        `json:"types"`
	Disabled    bool                 `json:"disabled"`
	Gone        bool                 `json:"gone"`
	PausedUntil *instant             `json:"paused_until"`
	Health      destination.Health   `json:"health"`
	LastProblem optional             `json:"last_problem"`
	LastSentAt  *instant             `json:"last_sent_at"`
	CreatedAt   instant              `json:"created_at"`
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
	Waiting int `json:"waiting"`
	Failed  int `json:"failed"`
}

func presentDestinationRow(r destination.Row) destinationRowReply {
	return destinationRowReply{presentDestination(r.Destination), r.Waiting, r.Failed}
}

func getDestination(c *call) (destinationReply, error) {
	found, err := destination.Get(c.ctx, c.DB, idOf[outbox.DestinationID](c))
	return presentDestination(found), err
}

type destinationBody struct {
	URL     string   `json:"url"`
	Name    string   `json:"name"`
	Account string   `json:"account"`
	Format  string   `json:"format"`
	Types   []string `json:"types"`
}

type newDestinationReply struct {
	destinationReply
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
