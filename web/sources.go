package web

import (
	"github.com/hookledger/hookledger/internal/assure/readiness"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/provider/catalog"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/monthend/readback"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/clock"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/views"
)

func (c *Console) sourceRoutes() []Route {
	const page = "/sources/:name"
	return []Route{
		get("/sources", auth.Read, c.sourcesPage),
		post("/sources", auth.Administer, c.createSource).from("/sources"),
		get(page, auth.Read, c.sourcePage),
		post(page+"/options", auth.Administer, c.updateSource).from(page),
		post(page+"/secrets", auth.Administer, c.addSourceSecret).from(page),
		post(page+"/rotate", auth.Administer, c.rotateSourceSecret).from(page),
		post(page+"/secrets/:secret/revoke", auth.Administer, c.revokeSourceSecret).from(page),
		post(page+"/verify-token", auth.Administer, c.renewVerifyToken).from(page),
		post(page+"/readback", auth.Operate, c.readBackNow).from(page),
		post(page+"/readback-key", auth.Administer, c.setAPIKey).from(page),
		post(page+"/readback-key/remove", auth.Administer, c.removeAPIKey).from(page),
		post(page+"/pause", auth.Operate, withReason(source.Pause, "The source is paused.")).from(page),
		post(page+"/resume", auth.Operate, withReason(source.Resume, "The source is running, and its held events are being released.")).from(page),
	}
}

func (r *request) sourceName() ident.Source { return ident.Source(r.param("name")) }

func (r *request) sourceOptions() (source.Options, error) {
	return source.ParseOptions(r.field("window_seconds"), r.field("pricing"), r.field("livemode"))
}

// sourcesPage also holds the form for a new source, since any path under /sources could be a source's name.
func (c *Console) sourcesPage(r *request) error {
	if adding := r.frame.URL.Query().Get("add"); adding != "" {
		return c.addSourcePage(r, provider.Name(adding))
	}
	sources, err := source.All(r.ctx, c.DB)
	if err != nil {
		return err
	}
	statuses, err := c.sourceStatuses(r, sources)
	if err != nil {
		return err
	}
	return r.show(views.SourcesPage(statuses))
}

func (c *Console) sourceStatuses(r *request, sources []source.Source) ([]views.SourceStatus, error) {
	health, err := journal.SourceHealth(r.ctx, c.DB)
	if err != nil {
		return nil, err
	}
	summaries, err := readiness.Summaries(r.ctx, c.DB, c.PublicURL)
	if err != nil {
		return nil, err
	}
	statuses := make([]views.SourceStatus, len(sources))
	for i, listed := range sources {
		statuses[i] = views.SourceStatus{Source: listed, Health: health[listed.Name], Readiness: summaries[listed.Name]}
	}
	return statuses, nil
}

func (c *Console) addSourcePage(r *request, name provider.Name) error {
	if err := r.caller.Require(auth.Administer); err != nil {
		return err
	}
	if chosen, found := catalog.Find(name); found {
		return r.show(views.AddSourcePage(chosen.Traits(), ""))
	}
	if name == custom.Name {
		return r.redirect(views.NewMappingPath)
	}
	preset, err := custom.FindPreset(string(name))
	if err != nil {
		return fault.NotFound("there is no provider %.40q", name)
	}
	return r.show(views.AddSourcePage(preset.Traits(), custom.Preset(name)))
}

func (c *Console) createSource(r *request) error {
	options, err := r.sourceOptions()
	if err != nil {
		return err
	}
	draft := source.Draft{Name: r.field("name"), Provider: r.field("provider"), Namespace: r.field("namespace"), Secret: r.secret("secret"), Options: options}
	if key := r.apiKey(); key != (provider.APIKey{}) {
		draft.APIKey = &key
	}
	draft.Preset = r.field("preset")
	return c.create(r, draft)
}

func (c *Console) create(r *request, draft source.Draft) error {
	created, err := source.Create(r.ctx, c.DB, c.Box, r.actor, draft)
	if err != nil {
		return err
	}
	page := views.PathOf(created.Name)
	switch {
	case created.HandshakeToken != "":
		return r.reveal(page, created.HandshakeToken, "Added the source. Give the provider this verify token, with the URL below.")
	case created.Secret != "" && created.Format().Traits().SendsSecret:
		return r.reveal(page, created.Secret, "Added the source. Give the provider this secret, with the URL below.")
	case created.Secret != "":
		return r.reveal(page, created.Secret, "Added the source. Give the sender this signing secret, with the URL below.")
	default:
		return r.done(page, "Added the source. Give the provider the URL below.")
	}
}

func (c *Console) sourcePage(r *request) error {
	found, err := source.Get(r.ctx, c.DB, r.sourceName())
	if err != nil {
		return err
	}
	statuses, err := c.sourceStatuses(r, []source.Source{found})
	if err != nil {
		return err
	}
	shown, err := clock.Look(r.ctx, c.DB)
	if err != nil {
		return err
	}
	setup := views.SourceSetup{SourceStatus: statuses[0], PublicURL: c.PublicURL, Now: shown.Now}
	if setup.Secrets, err = source.Secrets(r.ctx, c.DB, found.Name); err != nil {
		return err
	}
	if setup.Recoverable, err = journal.Recoverable(r.ctx, c.DB, found.Name, c.PublicURL); err != nil {
		return err
	}
	if setup.Revisions, err = source.Revisions(r.ctx, c.DB, found.Name); err != nil {
		return err
	}
	if setup.Offer, err = c.replayOffer(r, found.Name, setup.Revisions); err != nil {
		return err
	}
	states, err := readback.States(r.ctx, c.DB)
	if err != nil {
		return err
	}
	if state, keyed := states[found.Name]; keyed {
		setup.ReadBack = &state
	}
	return r.show(views.SourcePage(setup))
}

func (c *Console) updateSource(r *request) error {
	options, err := r.sourceOptions()
	if err != nil {
		return err
	}
	if _, err := source.Update(r.ctx, c.DB, c.Box, r.actor, r.sourceName(), options); err != nil {
		return err
	}
	return r.back("The options are saved.")
}

func (c *Console) addSourceSecret(r *request) error {
	return c.storeSourceSecret(r, source.Rotation{Secret: r.secret("secret")})
}

func (c *Console) rotateSourceSecret(r *request) error {
	overlap, err := source.ParseOverlap(r.field("overlap"))
	if err != nil {
		return err
	}
	return c.storeSourceSecret(r, source.Rotation{Secret: r.secret("secret"), Overlap: overlap})
}

func (c *Console) storeSourceSecret(r *request, rotation source.Rotation) error {
	added, err := source.AddSecret(r.ctx, c.DB, c.Box, r.actor, r.sourceName(), rotation)
	if err != nil {
		return err
	}
	return r.reveal(views.PathOf(r.sourceName()), added.Text, "The new secret is active.")
}

func (c *Console) revokeSourceSecret(r *request) error {
	if err := source.RevokeSecret(r.ctx, c.DB, r.actor, r.sourceName(), source.SecretID(r.param("secret"))); err != nil {
		return err
	}
	return r.back("The secret is revoked.")
}

func (c *Console) renewVerifyToken(r *request) error {
	token, err := source.NewHandshakeToken(r.ctx, c.DB, c.Box, r.actor, r.sourceName())
	if err != nil {
		return err
	}
	return r.reveal(views.PathOf(r.sourceName()), token, "This verify token replaces the earlier one.")
}
