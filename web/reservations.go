package web

import (
	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/desk/story"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) reservationRoutes() []Route {
	return []Route{
		get("/reservations", auth.Read, listPage(reservation.ParseFilter, reservation.List, views.ReservationsPage)),
		get("/reservations/:id", auth.Read, c.reservationPage),
		post("/reservations/:id/release", auth.Reserve, withReason(intake.ReleaseByHand, "Released. The reserved amount is available again.")).from("/reservations/:id"),
	}
}

func (c *Console) reservationPage(r *request) error {
	details, err := story.OfReservation(r.ctx, c.DB, ident.Reservation(r.param("id")))
	if err != nil {
		return err
	}
	return r.show(views.ReservationPage(details))
}
