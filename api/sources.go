package api

import (
	"encoding/json"

	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/secret"
)

func sourceRoutes() []route {
	return []route{
		getBy("/sources", auth.Read, (*query.Reader).Page, listSources),
		post("/sources", auth.Administer, createSource).creates(),
		get("/sources/:name", auth.Read, getSource),
		patch("/sources/:name", auth.Administer, updateSource),
		getBy("/sources/:name/mappings", auth.Read, (*query.Reader).Page, listMappings),
		get("/sources/:name/health", auth.Read, getHealth),
		post("/sources/:name/pause", auth.Operate, withReason(source.Pause, getSource)),
		post("/sources/:name/resume", auth.Operate, withReason(source.Resume, getSource)),
		post("/sources/:name/readback", auth.Operate, readBackNow),
		remove("/sources/:name/readback", auth.Administer, removeReadBack),
	}
}

type sourceReply struct {
	Name          ident.Source    `json:"name"`
	Provider      provider.Name   `json:"provider"`
	URL           string          `json:"url"`
	Namespace     event.Namespace `json:"namespace"`
	WindowSeconds int             `json:"window_seconds"`
	Pricing       event.Pricing   `json:"pricing"`
	Livemode      bool            `json:"livemode"`
	Paused        bool            `json:"paused"`
	PauseReason   optional        `json:"pause_reason"`
	CreatedAt     instant         `json:"created_at"`
	ReadBack      *readBackReply  `json:"readback"`
	Mapping       json.RawMessage `json:"mapping,omitempty"`
}

// sourcePresenter reads once what a source's reply needs beside its row.
func (c *call) sourcePresenter() (func(source.Source) sourceReply, error) {
	states, err := readback.States(c.ctx, c.DB)
	return func(s source.Source) sourceReply {
		reply := sourceReply{
			Name: s.Name, Provider: s.Provider, URL: s.PasteURL(c.PublicURL), Namespace: s.Namespace, WindowSeconds: s.WindowSeconds,
			Pricing: s.Pricing, Livemode: s.Livemode, Paused: s.Paused, PauseReason: optional(s.PauseReason), CreatedAt: instant(s.CreatedAt),
			Mapping: json.RawMessage(s.Mapping),
		}
		if state, keyed := states[s.Name]; keyed {
			reply.ReadBack = presentReadBack(state)
		}
		return reply
	}, err
}

func listSources(c *call, page query.Page) (listReply[sourceReply], error) {
	sources, err := source.All(c.ctx, c.DB)
	if err != nil {
		return listReply[sourceReply]{}, err
	}
	present, err := c.sourcePresenter()
	if err != nil {
		return listReply[sourceReply]{}, err
	}
	return pageOf(sources, page, func(s source.Source) place { return place{s.CreatedAt, s.Name.String()} }, present)
}

func getSource(c *call) (sourceReply, error) {
	found, err := source.Get(c.ctx, c.DB, c.source())
	if err != nil {
		return sourceReply{}, err
	}
	present, err := c.sourcePresenter()
	return present(found), err
}

type sourceOptionsBody struct {
	WindowSeconds *int            `json:"window_seconds"`
	Pricing       string          `json:"pricing"`
	Livemode      *bool           `json:"livemode"`
	ReadBack      *readBackBody   `json:"readback"`
	Mapping       json.RawMessage `json:"mapping"`
	Preset        string          `json:"preset"`
}

func (b sourceOptionsBody) options() source.Options {
	options := source.Options{WindowSeconds: b.WindowSeconds, Pricing: b.Pricing, Livemode: b.Livemode, APIKey: b.ReadBack.key(), Preset: b.Preset}
	if string(b.Mapping) != "null" {
		options.Mapping = custom.Document(b.Mapping)
	}
	return options
}

type sourceBody struct {
	Name           string      `json:"name"`
	Provider       string      `json:"provider"`
	Namespace      string      `json:"namespace"`
	Secret         secret.Text `json:"secret"`
	HandshakeToken secret.Text `json:"handshake_token"`
	sourceOptionsBody
}

type newSourceReply struct {
	sourceReply
	Secret         string `json:"secret,omitempty"`
	HandshakeToken string `json:"handshake_token,omitempty"`
}

func createSource(c *call, body sourceBody) (newSourceReply, error) {
	created, err := source.Create(c.ctx, c.DB, c.Box, c.actor, source.Draft{
		Name: body.Name, Provider: body.Provider, Namespace: body.Namespace,
		Secret: body.Secret, HandshakeToken: body.HandshakeToken, Options: body.options(),
	})
	if err != nil {
		return newSourceReply{}, err
	}
	present, err := c.sourcePresenter()
	return newSourceReply{present(created.Source), created.Secret.Reveal(), created.HandshakeToken.Reveal()}, err
}

func updateSource(c *call, body sourceOptionsBody) (sourceReply, error) {
	if _, err := source.Update(c.ctx, c.DB, c.Box, c.actor, c.source(), body.options()); err != nil {
		return sourceReply{}, err
	}
	return getSource(c)
}

type healthReply struct {
	LastAcceptedAt *instant `json:"last_accepted_at"`
	Since          instant  `json:"since"`
	Arrived        int      `json:"arrived"`
	Refused        int      `json:"refused"`
	Held           int      `json:"held"`
	HeldAtLeast    bool     `json:"held_at_least"`
}

func getHealth(c *call) (healthReply, error) {
	if _, err := getSource(c); err != nil {
		return healthReply{}, err
	}
	bySource, err := journal.SourceHealth(c.ctx, c.DB)
	health := bySource[c.source()]
	arrived, refused := health.Arrived()
	return healthReply{(*instant)(health.LastAccepted), instant(health.Since), arrived, refused, health.Held, health.HeldAtLeast}, err
}
