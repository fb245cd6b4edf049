package web

import (
	"github.com/hookledger/hookledger/internal/books/outbox"
	"github.com/hookledger/hookledger/internal/ops/destination"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) destinationRoutes() []Route {
	const page = "/destinations/:id"
	return []Route{
		get("/destinations", auth.Administer, c.destinationsPage),
		post("/destinations", auth.Administer, c.createDestination).from("/destinations"),
		get(page, auth.Administer, c.destinationPage),
		post(page+"/change", auth.Administer, c.changeDestination).from(page),
		post(page+"/delete", auth.Administer, c.deleteDestination).from(page),
		post(page+"/test", auth.Administer, c.testDestination).from(page),
		post(page+"/disable", auth.Administer, withReason(destination.Disable, "The destination is disabled.")).from(page),
		post(page+"/enable", auth.Administer, withReason(destination.Enable, "The destination is enabled.")).from(page),
		post(page+"/rotate", auth.Administer, c.rotateDestination).from(page),
		post(page+"/resend", auth.Administer, c.resendFailedNotifications).from(page),
		get("/notifications/:id", auth.Read, c.notificationPage),
		post("/notifications/:id/resend", auth.Operate, c.resendNotification).from("/notifications/:id"),
	}
}

func (r *request) destinationID() outbox.DestinationID { return outbox.DestinationID(r.param("id")) }

func (c *Console) destinationsPage(r *request) error {
	reader := r.query()
	page := reader.Page()
	if err := reader.Done(); err != nil {
		return err
	}
	list, err := destination.List(r.ctx, c.DB, page)
	return r.showFiltered(views.DestinationsPage(list), err)
}

func (c *Console) createDestination(r *request) error {
	created, key, err := destination.Create(r.ctx, c.DB, c.Box, r.actor, destination.Draft{
		Name: r.field("name"), URL: r.field("url"), Account: r.field("account"), Format: r.field("format"), Types: r.fields("types"),
		AllowPrivate: c.AllowPrivateDestinations,
	})
	if err != nil {
		return err
	}
	path := views.Path("/destinations", created.ID)
	if created.Format == destination.Slack {
		return r.done(path, "Added the destination. Send a test to see it in the channel.")
	}
	return r.reveal(path, key, "Added the destination. Give its receiver this signing secret.")
}

func (c *Console) destinationPage(r *request) error {
	row, err := destination.Describe(r.ctx, c.DB, r.destinationID())
	if err != nil {
		return err
	}
	list, err := listed(r, func(reader *query.Reader) destination.Filter {
		filter := destination.ParseFilter(reader)
		filter.Destination = r.destinationID()
		return filter
	}, destination.ListNotifications)
	return r.showFiltered(views.DestinationPage(row, list), err)
}

func (c *Console) changeDestination(r *request) error {
	_, err := destination.Change(r.ctx, c.DB, c.Box, r.actor, r.destinationID(), destination.Changes{
		Name: new(r.field("name")), URL: new(r.field("url")), Types: new(r.fields("types")), AllowPrivate: c.AllowPrivateDestinations,
	})
	if err != nil {
		return err
	}
	return r.back("Saved the destination.")
}

func (c *Console) deleteDestination(r *request) error {
	if err := destination.Delete(r.ctx, c.DB, r.actor, r.destinationID(), r.field("reason")); err != nil {
		return err
	}
	return r.done("/destinations", "Deleted the destination.")
}

func (c *Console) testDestination(r *request) error {
	test, err := destination.SendTest(r.ctx, c.DB, r.actor, r.destinationID())
	if err != nil {
		return err
	}
	return r.done(views.Path("/notifications", test), "Queued a test notification.")
}

func (c *Console) rotateDestination(r *request) error {
	key, err := destination.Rotate(r.ctx, c.DB, c.Box, r.actor, r.destinationID(), r.field("drop_old") == "true")
	if err != nil {
		return err
	}
	return r.reveal(views.Path("/destinations", r.destinationID()), key, "Rotated the secret. Give the receiver this one.")
}

func (c *Console) resendFailedNotifications(r *request) error {
	count, err := destination.ResendFailed(r.ctx, c.DB, r.actor, r.destinationID())
	if err != nil {
		return err
	}
	return r.back("Queued %s again.", views.Plural(count, "notification", "notifications"))
}

func (c *Console) notificationPage(r *request) error {
	found, err := destination.GetNotification(r.ctx, c.DB, outbox.NotificationID(r.param("id")))
	if err != nil {
		return err
	}
	return r.show(views.NotificationPage(found))
}

func (c *Console) resendNotification(r *request) error {
	resent, err := destination.Resend(r.ctx, c.DB, r.actor, outbox.NotificationID(r.param("id")))
	if err != nil {
		return err
	}
	return r.done(views.Path("/notifications", resent.ID), "Queued the notification again, with the same ID.")
}
