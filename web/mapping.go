package web

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/text"
	"github.com/hookledger/hookledger/views"
)

// A form carries the sample with every change.
const maxSampleBytes = 64 << 10

func (c *Console) mappingRoutes() (routes []Route) {
	for page, save := range map[string]handler{views.NewMappingPath: c.createMapped, "/sources/:name/mapping": c.saveMapping} {
		routes = append(routes,
			get(page, auth.Administer, c.mappingPage),
			post(page, auth.Administer, save).from(page),
			post(page+"/preview", auth.Administer, c.mappingPage).storingNothing())
	}
	return routes
}

func (c *Console) mappingPage(r *request) error {
	editor, err := c.openEditor(r)
	if err != nil {
		return err
	}
	if r.posted() {
		r.readEditor(&editor)
	} else if err := r.startEditor(&editor); err != nil {
		return err
	}
	if err := c.loadSample(r, &editor); err != nil {
		return err
	}
	sample := editor.Mapping.Sample(editor.SampleURL, editor.SampleBody)
	if editor.SampleURL = sample.URL; len(sample.URL)+len(sample.Body) > maxSampleBytes {
		editor.SampleProblem = "The sample is over the limit of 64 KiB. A few of its events are enough."
		return r.show(views.MappingPage(editor))
	}
	editor.SampleBody, editor.Outline = string(sample.Body), editor.Mapping.Outline(sample)
	if editor.Problem == nil {
		format, err := custom.Compile(editor.Mapping)
		if editor.Problem = fault.As(err); err == nil && editor.SampleURL+editor.SampleBody != "" {
			if editor.Tried, err = intake.Try(r.ctx, c.DB, editor.Source, format, sample); err != nil {
				return err
			}
		}
	}
	return r.show(views.MappingPage(editor))
}

// openEditor loads what is stored of the source, if it exists.
func (c *Console) openEditor(r *request) (editor views.MappingEditor, err error) {
	if r.sourceName() == "" {
		return views.MappingEditor{Source: source.Source{Pricing: event.PricingRates}}, nil
	}
	if editor.Source, err = source.Get(r.ctx, c.DB, r.sourceName()); err != nil {
		return editor, err
	}
	if !editor.Source.IsCustom() {
		return editor, fault.NotFound("the source %s has no mapping, as its provider is %s", editor.Source.Name, editor.Source.Provider)
	}
	if editor.Revisions, err = source.Revisions(r.ctx, c.DB, editor.Source.Name); err != nil {
		return editor, err
	}
	if editor.Offer, err = c.replayOffer(r, editor.Source.Name, editor.Revisions); err != nil {
		return editor, err
	}
	recent, err := journal.ListDeliveries(r.ctx, c.DB, journal.DeliveryFilter{Source: editor.Source.Name, Origin: event.OriginProvider}, query.First(50))
	editor.Recent = slices.CompactFunc(recent.Rows, func(a, b journal.Delivery) bool { return a.Request == b.Request })
	return editor, err
}

// startEditor takes the mapping in force, or the revision or preset that the URL names.
func (r *request) startEditor(editor *views.MappingEditor) (err error) {
	asked, document := r.frame.URL.Query(), cmp.Or(editor.Source.Mapping, custom.Blank)
	if name := asked.Get("preset"); name != "" {
		preset, err := custom.FindPreset(name)
		if err != nil {
			return err
		}
		document = preset.Document()
	}
	if number := asked.Get("revision"); number != "" {
		at := slices.IndexFunc(editor.Revisions, func(saved source.Revision) bool { return strconv.Itoa(saved.Number) == number })
		if at < 0 {
			return fault.NotFound("the mapping has no revision %.20q", number)
		}
		document = editor.Revisions[at].Mapping
	}
	editor.Mapping, err = custom.Decode(document)
	return err
}

// readEditor takes the form, and does what its button asked. JSON that does not decode stays in the text editor.
func (r *request) readEditor(editor *views.MappingEditor) {
	editor.Name, editor.SampleURL, editor.SampleBody = r.field("name"), r.field("sample_url"), r.field("sample")
	var err error
	editor.Mapping, err = r.postedMapping()
	editor.Problem = fault.As(err)
	shapes := &editor.Mapping.Shapes
	if removed, err := strconv.Atoi(r.field("remove_shape")); err == nil && removed >= 0 && removed < len(*shapes) {
		*shapes = slices.Delete(*shapes, removed, removed+1)
	}
	if r.field("add_shape") != "" {
		*shapes = append(*shapes, custom.Shape{})
	}
	switch asText := r.http.PostForm.Has("json"); {
	case asText && (r.field("view") != "form" || err != nil):
		editor.JSON = new(r.field("json"))
	case r.field("view") == "json":
		editor.JSON = new(editor.Mapping.Document().Indented())
	}
}

func (r *request) postedMapping() (custom.Mapping, error) {
	if r.http.PostForm.Has("json") {
		return custom.Decode(custom.Document(r.field("json")))
	}
	mapping, err := custom.Decode(custom.Document(r.field("document")))
	views.EditMapping(&mapping, r.http.PostForm)
	return mapping, err
}

// loadSample takes the delivery that was picked or linked to. A page that is just opened takes the newest.
func (c *Console) loadSample(r *request, editor *views.MappingEditor) error {
	id := ident.Delivery(r.field("delivery"))
	switch {
	case len(editor.Recent) == 0, r.posted() && r.field("load") == "":
		return nil
	case !r.posted():
		id = cmp.Or(ident.Delivery(text.Text(r.frame.URL.Query().Get("delivery"))), editor.Recent[0].ID)
	}
	delivery, err := journal.GetDelivery(r.ctx, c.DB, id)
	var stored journal.Request
	if err == nil {
		stored, err = journal.RequestOf(r.ctx, c.DB, delivery)
	}
	switch {
	case fault.As(err) != nil:
		editor.SampleProblem = views.Explain(fault.As(err))
	case err != nil:
		return err
	case stored.Size() > maxSampleBytes:
		editor.SampleProblem = "That request is over the limit of 64 KiB for a sample. Paste a few of its events."
	default:
		editor.Loaded, editor.SampleURL, editor.SampleBody = &delivery, stored.Target, text.Text(string(stored.Body))
		if !slices.ContainsFunc(editor.Recent, func(listed journal.Delivery) bool { return listed.ID == id }) {
			editor.Recent = slices.Insert(editor.Recent, 0, delivery)
		}
	}
	return nil
}

func (c *Console) createMapped(r *request) error {
	mapping, err := r.postedMapping()
	if err != nil {
		return err
	}
	return c.create(r, source.Draft{Name: r.field("name"), Provider: string(custom.Name), Options: source.Options{Mapping: mapping.Document()}})
}

func (c *Console) saveMapping(r *request) error {
	mapping, err := r.postedMapping()
	if err != nil {
		return err
	}
	if _, err := source.Update(r.ctx, c.DB, c.Box, r.actor, r.sourceName(), source.Options{Mapping: mapping.Document()}); err != nil {
		return err
	}
	return r.back("The mapping is saved.")
}
