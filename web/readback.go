package web

import (
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/readback"
)

func (r *request) apiKey() provider.APIKey {
	return provider.APIKey{Account: r.field("account_sid"), Key: r.field("api_key"), Secret: r.secret("api_secret"), URL: r.field("api_url")}
}

func (c *Console) setAPIKey(r *request) error {
	if _, err := source.Update(r.ctx, c.DB, c.Box, r.actor, r.sourceName(), source.Options{APIKey: new(r.apiKey())}); err != nil {
		return err
	}
	return r.back("The API key is saved, and is being tested.")
}

func (c *Console) removeAPIKey(r *request) error {
	if err := source.RemoveAPIKey(r.ctx, c.DB, r.actor, r.sourceName()); err != nil {
		return err
	}
	return r.back("The API key is removed.")
}

func (c *Console) readBackNow(r *request) error {
	// There is no need to wait, as the page refreshes itself.
	if err := readback.RunNow(r.ctx, c.DB, r.actor, r.sourceName(), 0); err != nil {
		return err
	}
	return r.back("The last day is being read again.")
}
