package custom

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/secret"
)

// Sign reads the mapping backwards. It writes the sample in each shape and word, and takes the first that reads as it was meant.
func (p *Provider) Sign(sample provider.Sample, endpoint string, key secret.Text) (provider.Request, error) {
	// A sample is a plain text message, so that shape comes first.
	var plain, fitting []provider.Request
	for _, s := range p.shapes {
		for _, word := range p.wordsFor(s, sample) {
			request := p.write(s, sample, word, endpoint)
			switch item := p.Parse(request, sample.Settings)[0]; {
			case item.Facts == nil:
				if item.Dropped != "" && sample.Status() == "" {
					fitting = append(fitting, request)
				}
			case item.Facts.Message.Status != sample.Status():
			case item.Facts.Message.Channel == event.SMS:
				plain = append(plain, request)
			default:
				fitting = append(fitting, request)
			}
		}
	}
	if fitting = append(plain, fitting...); len(fitting) == 0 || sample.PaymentKind() != "" {
		return provider.Request{}, provider.ErrCannotSend
	}
	p.authenticate(&fitting[0], key, sample.SignedAt)
	return fitting[0], nil
}

// wordsFor ends with our own word, for a mapping that lists none.
func (p *Provider) wordsFor(s shape, sample provider.Sample) (words []string) {
	for _, word := range p.traits.Contract.Types {
		if status := s.status(word, false); status != "" && status == sample.Status() {
			words = append(words, word)
		}
	}
	return append(words, cmp.Or(string(sample.Status()), string(sample.Type), "unknown"))
}

// draft is a request in the making.
type draft struct {
	body        provider.Object
	form, query url.Values
	written     map[string]bool
}

// set leaves alone a path that has its value.
func (d draft) set(at path, value string) {
	if value == "" || d.written[at.written] {
		return
	}
	switch d.written[at.written] = true; {
	case at.inURL:
		d.query.Set(at.name, value)
	case d.form != nil:
		d.form.Set(at.name, value)
	default:
		// gjson reads a number as a key too, so no step needs a list.
		object := d.body
		for _, key := range at.keys[:len(at.keys)-1] {
			if _, nested := object[key].(provider.Object); !nested {
				object[key] = provider.Object{}
			}
			object = object[key].(provider.Object)
		}
		if last := at.keys[len(at.keys)-1]; object[last] == nil {
			object[last] = value
		}
	}
}

func (p *Provider) write(s shape, sample provider.Sample, word, endpoint string) provider.Request {
	d := draft{body: provider.Object{}, query: url.Values{}, written: map[string]bool{}}
	switch {
	case p.mapping.Format != Form:
	case p.auth.Kind == HMAC && !slices.Contains(p.signed, signedBody):
		d.form = d.query
	default:
		d.form = url.Values{}
	}
	values := p.values(sample, word)
	if s.field != nil && s.fields[Status] != nil && s.fields[Status][0].written == s.field.written && s.takes(word) {
		d.set(*s.field, word)
	} else if s.field != nil {
		d.set(*s.field, string(s.equals[0]))
	}
	// The keys come last, as their templates may hold other fields.
	keys := []Field{MessageID, EventID}
	for _, field := range append(slices.DeleteFunc(slices.Clone(Fields), func(f Field) bool { return slices.Contains(keys, f) }), keys...) {
		if alternatives := s.fields[field]; alternatives != nil {
			for i, part := range d.parts(alternatives[0], values[field]) {
				d.set(alternatives[0].paths[i], part)
			}
		}
	}
	if s.has != nil {
		d.set(*s.has, "1")
	}
	if sample.Attempt > 0 {
		d.set(path{written: "attempt", name: "attempt", keys: []string{"attempt"}}, strconv.Itoa(sample.Attempt))
	}
	return p.encode(d, endpoint)
}

// parts are what the template's paths must hold for it to give the value. Where none would, or one is set already, each holds the whole.
func (d draft) parts(t template, value string) []string {
	quoted := make([]string, len(t.texts))
	for i, written := range t.texts {
		quoted[i] = regexp.QuoteMeta(written)
	}
	if t.texts != nil && !slices.ContainsFunc(t.paths, func(at path) bool { return d.written[at.written] }) {
		if found := regexp.MustCompile("^" + strings.Join(quoted, "(.+)") + "$").FindStringSubmatch(value); found != nil {
			return found[1:]
		}
	}
	return slices.Repeat([]string{value}, len(t.paths))
}

func (p *Provider) values(sample provider.Sample, word string) map[Field]string {
	number := func(a address.Address) string {
		if p.mapping.Numbers == Digits {
			return strings.TrimPrefix(string(a), "+")
		}
		return string(a)
	}
	sample.OccurredAt = cmp.Or(sample.OccurredAt, sample.SignedAt)
	values := map[Field]string{
		EventID: sample.EventID, MessageID: sample.SubjectID, Status: word, Time: sample.Time(), Account: sample.Account.String(),
		Reservation: sample.Reservation.String(), From: number(sample.From), To: number(sample.To), Text: sample.Text,
		Currency: string(sample.Currency), ErrorCode: sample.ErrorCode,
	}
	if sample.Segments > 0 {
		values[Segments] = strconv.Itoa(sample.Segments)
	}
	if sample.Amount != nil {
		values[Amount], values[Cost] = sample.Amount.String(), sample.Amount.String()
	}
	return values
}

func (p *Provider) encode(d draft, endpoint string) provider.Request {
	request := provider.Request{URL: withQuery(endpoint, d.query), Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}}
	if d.form != nil {
		if !maps.EqualFunc(d.form, d.query, slices.Equal) {
			request.Body = []byte(d.form.Encode())
		}
		return request
	}
	var body any = d.body
	if p.events != nil {
		body = []provider.Object{d.body}
		for _, key := range slices.Backward(p.events.keys) {
			body = provider.Object{key: body}
		}
	}
	request.Header.Set("Content-Type", "application/json")
	// It holds only text.
	request.Body, _ = json.Marshal(body)
	return request
}
