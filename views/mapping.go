package views

import (
	"net/url"
	"slices"
	"strings"

	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/intake/journal"
	"github.com/hookledger/hookledger/internal/intake/provider/custom"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// NewMappingPath is the mapping page of a source that does not exist yet.
const NewMappingPath = "/mappings/new"

// MappingEditor is a mapping as it is being written, and what it makes of a sample.
type MappingEditor struct {
	// Source has only its pricing until it is saved. Name is what has been typed for it.
	Source source.Source
	Name   string

	Mapping custom.Mapping
	// JSON is set while the mapping is edited as text.
	JSON    *string
	Problem *fault.Error

	SampleURL, SampleBody string
	// Loaded is the delivery that the sample is from, and SampleProblem why it could not be.
	Loaded        *journal.Delivery
	SampleProblem string
	Outline       custom.Outline
	Tried         []intake.Tried

	Recent    []journal.Delivery
	Revisions []source.Revision
	Offer     ReplayOffer
}

// ReplayOffer counts the deliveries that earlier mappings refused or misread, and nobody has replayed.
type ReplayOffer struct {
	Filter journal.DeliveryFilter
	Count  int
	// Missed counts events that were missed or misread inside deliveries that were not refused.
	Missed int
}

func (e MappingEditor) isNew() bool { return e.Source.Name == "" }

// Path is the page's, and where it is saved.
func (e MappingEditor) Path() string {
	if e.isNew() {
		return NewMappingPath
	}
	return PathOf(e.Source.Name, "mapping")
}

func (e MappingEditor) previewPath() string { return e.Path() + "/preview" }

// mappingForm is what the controls need.
type mappingForm struct {
	MappingEditor
	values url.Values
}

func (f mappingForm) value(name string) Option { return Value(f.values[name]...) }

func placeChoices(none string, places []custom.Place, value func(path string) string) []Choice {
	choices := []Choice{{Label: none}}
	for _, place := range places {
		label := place.Path
		if place.Example != "" {
			label += " = " + place.Example
		}
		choices = append(choices, Choice{Value: value(place.Path), Label: label})
	}
	return choices
}

func asWritten(path string) string { return path }

// bareChoices leave the examples out, which in a condition would read as part of it.
func (f mappingForm) bareChoices(none string) []Choice {
	places := slices.Clone(f.Outline.Places)
	for i := range places {
		places[i].Example = ""
	}
	return placeChoices(none, places, asWritten)
}

var usualConstants = map[custom.Field][]string{
	custom.Status:   {string(event.Received), string(event.Sent), string(event.Delivered)},
	custom.Channel:  {string(event.SMS), string(event.MMS), string(event.WhatsApp), string(event.RCS)},
	custom.Segments: {"1"},
	custom.Currency: {"USD", "EUR", "GBP"},
}

// fieldChoices has the sample's places, the usual constants, and whatever else the mapping says.
func (f mappingForm) fieldChoices(part string, field custom.Field) []Choice {
	none := "Not stated"
	if part != "mapping" {
		none = "Same as in Fields"
	}
	choices := placeChoices(none, f.Outline.Places, func(path string) string { return pathChoice(custom.Literal(path)) })
	for _, constant := range usualConstants[field] {
		choices = append(choices, Choice{Value: constantMark + constant, Label: "Always " + constant})
	}
	chosen := f.values.Get(fieldPart(part, field))
	if slices.ContainsFunc(choices, func(offered Choice) bool { return offered.Value == chosen }) {
		return choices
	}
	label := "Always " + strings.TrimPrefix(chosen, constantMark)
	if paths := pathsOf(chosen); paths != nil {
		label = commaList(paths)
	}
	return slices.Insert(choices, 1, Choice{Value: chosen, Label: label})
}

// fieldsShown has the usual fields, or those that a shape sets, ahead of the rest.
func (f mappingForm) fieldsShown(part string) (first, rest []custom.Field) {
	for i, field := range custom.Fields {
		usual := i <= slices.Index(custom.Fields, custom.Time)
		if part != "mapping" {
			usual = field == custom.Status
		}
		if usual || f.values.Get(fieldPart(part, field)) != "" {
			first = append(first, field)
		} else {
			rest = append(rest, field)
		}
	}
	return first, rest
}

var fieldLabels = map[custom.Field]Choice{
	custom.MessageID:   {Label: "Message ID", Hint: "Each message ID is billed once."},
	custom.Status:      {Label: "Status"},
	custom.From:        {Label: "Sender"},
	custom.To:          {Label: "Recipient"},
	custom.Text:        {Label: "Text"},
	custom.Segments:    {Label: "Segments", Hint: "If not stated, counted from the text. With no text, 1."},
	custom.Time:        {Label: "Time", Hint: "Defaults to the time of arrival."},
	custom.EventID:     {Label: "Event ID", Hint: "Defaults to the message ID plus the status."},
	custom.Account:     {Label: "Account", Hint: "Defaults to the owner of your number."},
	custom.Reservation: {Label: "Reservation"},
	custom.Channel:     {Label: "Channel", Hint: "Defaults to SMS, or MMS if it has attachments."},
	custom.Category:    {Label: "Category"},
	custom.Attachments: {Label: "Attachments"},
	custom.Coding:      {Label: "Text encoding", Hint: "A character set, or an SMPP data coding number."},
	custom.Amount:      {Label: "Amount", Hint: "Used as the price if the source’s options say so."},
	custom.Cost:        {Label: "Your cost"},
	custom.Currency:    {Label: "Currency"},
	custom.ErrorCode:   {Label: "Error code"},
}

var (
	authChoices = []Choice{
		{Value: string(custom.Token), Label: "A token in the URL"}, {Value: tokenInHeader, Label: "A token in a header"},
		{Value: string(custom.Basic), Label: "A user name and password (HTTP Basic)"}, {Value: string(custom.HMAC), Label: "A signature (HMAC)"},
	}
	formatChoices = []Choice{{Value: string(custom.JSON), Label: "JSON"}, {Value: string(custom.Form), Label: "Parameters of a POST or a GET"}}
	numberChoices = []Choice{
		{Label: "Not known"}, {Value: string(custom.Digits), Label: "International, with no +"}, {Value: string(custom.E164), Label: "International, with +"},
	}
)

func deliveryChoices(deliveries []journal.Delivery) (choices []Choice) {
	for _, d := range deliveries {
		choices = append(choices, Choice{Value: d.ID.String(), Label: strings.TrimSpace(UTC(d.ReceivedAt) + " · " + Words(d.Outcome) + " " + d.SubjectID)})
	}
	return choices
}
