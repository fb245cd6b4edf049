package api

import (
	"encoding/json"
	"strconv"

	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/query"
)

type revisionReply struct {
	Revision int             `json:"revision"`
	Mapping  json.RawMessage `json:"mapping"`
	Missed   int             `json:"missed"`
	Actor    audit.Actor     `json:"actor"`
	SavedAt  instant         `json:"saved_at"`
}

func listMappings(c *call, page query.Page) (listReply[revisionReply], error) {
	if _, err := getSource(c); err != nil {
		return listReply[revisionReply]{}, err
	}
	revisions, err := source.Revisions(c.ctx, c.DB, c.source())
	if err != nil {
		return listReply[revisionReply]{}, err
	}
	return pageOf(revisions, page, func(r source.Revision) place { return place{r.SavedAt, strconv.Itoa(r.Number)} }, func(r source.Revision) revisionReply {
		return revisionReply{r.Number, json.RawMessage(r.Mapping), r.Missed, r.Actor, instant(r.SavedAt)}
	})
}
