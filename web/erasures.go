package web

import (
	"github.com/hookledger/hookledger/internal/ops/erasure"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) erasureRoutes() []Route {
	return []Route{
		get("/erasures", auth.Administer, c.erasurePage),
		post("/erasures", auth.Administer, c.erasePerson).from("/erasures"),
	}
}

// personToErase is in the URL, for the preview and for its form alike.
func (r *request) personToErase() (erasure.Request, error) {
	reader := r.query()
	person := erasure.Request{Address: reader.Text("address"), Account: ident.Account(reader.Text("account"))}
	return person, reader.Done()
}

func (c *Console) erasurePage(r *request) error {
	person, err := r.personToErase()
	if err != nil || person.Address == "" {
		return r.showFiltered(views.ErasurePage(nil), err)
	}
	extent, err := erasure.Preview(r.ctx, c.DB, person)
	if err != nil {
		return r.showFiltered(views.ErasurePage(nil), err)
	}
	return r.show(views.ErasurePage(&extent))
}

func (c *Console) erasePerson(r *request) error {
	person, err := r.personToErase()
	if err != nil {
		return err
	}
	erased, err := erasure.Erase(r.ctx, c.DB, r.actor, person, r.field("reason"))
	if err != nil {
		return err
	}
	return r.done("/erasures", "Erased the person from %s and %s.",
		views.Plural(erased.Messages()+erased.HeldMessages, "message", "messages"), views.Plural(erased.RawRequests, "raw request", "raw requests"))
}
