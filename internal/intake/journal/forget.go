package journal

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// forgetErased removes at once a request that was refused or dropped, if it is about an erased message.
// An ID alone does not show that: a group's recipients share one, and a short one can be any value.
func forgetErased(ctx context.Context, tx *postgres.Tx, group Group) error {
	mentions := map[ident.Request][]string{}
	type mentioning struct {
		ID       ident.Request `json:"id"`
		Source   ident.Source  `json:"source"`
		Mentions []string      `json:"mentions"`
	}
	var requests []mentioning
	for _, request := range group.Requests {
		if len(request.Mentions.V) > 0 {
			mentions[request.ID] = request.Mentions.V
			requests = append(requests, mentioning{request.ID, request.Source, request.Mentions.V})
		}
	}
	if len(mentions) == 0 {
		return nil
	}
	ruled, err := postgres.Select[struct {
		Request ident.Request
		Key     string
		Marks   address.Marks
	}](ctx, tx, `
		SELECT id AS request, message_id AS key, marks FROM json_to_recordset($1) r (id uuid, source id, mentions text[]), unnest(mentions) word, LATERAL (
			SELECT message_id, marks FROM rulings WHERE message_id >= word AND message_id < word || ';' AND (message_id = word OR starts_with(message_id, word || ':'))
				AND erased_as <> '' AND namespace = (SELECT namespace FROM sources WHERE name = source) OFFSET 0) ruled`, postgres.Rows(requests))
	var erased []ident.Request
	for _, each := range ruled {
		if slices.ContainsFunc(group.Deliveries, func(d *Delivery) bool { return d.Request == each.Request && d.SubjectID == each.Key }) ||
			slices.ContainsFunc(mentions[each.Request], func(word string) bool { return each.Marks.Fit(address.Address(word)) }) {
			erased = append(erased, each.Request)
			delete(mentions, each.Request)
		}
	}
	if err != nil || len(erased) == 0 {
		return err
	}
	return EraseRequests(ctx, tx, erased)
}
