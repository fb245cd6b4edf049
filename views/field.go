package views

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"github.com/hookledger/hookledger/internal/platform/query"
	"github.com/hookledger/hookledger/internal/value/fault"
)

// formState is what the fields inside one form show. Without values they show their defaults.
type formState struct {
	values url.Values
	fault  *fault.Error
	filter bool
	keep   func(name string) string
}

// TokenField differs each time a form is shown, so that the server can recognise a double submission.
const TokenField = "form_token"

// KeptField carries a secret field's sealed value through a refused form.
func KeptField(name string) string { return "kept_" + name }

type formKey struct{}

// refused reports whether the form that posts to action is the one being shown again.
func refused(ctx context.Context, action string) bool {
	posted := frameOf(ctx).Posted
	target, err := url.Parse(action)
	return posted != nil && err == nil && target.Path == posted.Path
}

func inForm(ctx context.Context, action string) context.Context {
	var state formState
	if frame := frameOf(ctx); refused(ctx, action) {
		state = formState{values: frame.Posted.Values, fault: frame.Fault, keep: frame.Posted.Keep}
	}
	return context.WithValue(ctx, formKey{}, state)
}

// typed is what a refused form had in a field.
func typed(ctx context.Context, name string) string {
	state, _ := ctx.Value(formKey{}).(formState)
	return state.values.Get(name)
}

func inFilter(ctx context.Context) context.Context {
	frame := frameOf(ctx)
	state := formState{values: frame.URL.Query(), filter: true}
	if BadFilter(ctx) {
		state.fault = frame.Fault
	}
	return context.WithValue(ctx, formKey{}, state)
}

type field struct {
	id, name, label string
	kind            string
	hint, problem   string
	values          []string
	kept            string
	extra           templ.Attributes
}

// Option adjusts a field.
type Option func(*field)

// Required has the browser ask for the field before it sends the form.
func Required(f *field) { f.extra["required"] = true }

// Hint explains a field, under it.
func Hint(text string) Option { return func(f *field) { f.hint = text } }

// Value is what a field holds, or which boxes are ticked, until the person changes it.
func Value[T ~string](values ...T) Option {
	return func(f *field) {
		for _, value := range values {
			f.values = append(f.values, string(value))
		}
	}
}

// Type sets an Input's type, such as "email", "date" or "month". A "password" is sent back only sealed.
func Type(kind string) Option { return func(f *field) { f.kind = kind } }

// Placeholder shows an example in an empty field.
func Placeholder(text string) Option { return Attr("placeholder", text) }

// Attr sets any other attribute of the control.
func Attr(name, value string) Option { return func(f *field) { f.extra[name] = value } }

func newField(ctx context.Context, name, label string, options []Option) field {
	f := field{id: newID(ctx), name: name, label: label, kind: "text", extra: templ.Attributes{}}
	for _, option := range options {
		option(&f)
	}
	state, _ := ctx.Value(formKey{}).(formState)
	// A posted form lacks only the boxes that were unticked; a filter lacks whatever is left to its default.
	if state.values.Has(name) || (state.values != nil && !state.filter) {
		f.values = state.values[name]
	}
	if state.fault != nil && state.fault.Field == name {
		f.problem = Explain(state.fault)
		f.extra["aria-invalid"], f.extra["autofocus"] = "true", true
	}
	if f.kind == "password" {
		f.withhold(state)
	}
	if f.hint != "" || f.problem != "" {
		f.extra["aria-describedby"] = f.id + "-notes"
	}
	return f
}

// withhold keeps a secret out of the page. One that was refused must be typed again, as leaving it empty may mean something else.
func (f *field) withhold(state formState) {
	if f.values = nil; state.keep != nil {
		f.kept = state.keep(f.name)
	}
	if f.kept != "" {
		if f.extra["required"] = f.problem != ""; f.problem == "" {
			f.hint = "What you typed is kept. Type here only to change it."
		}
	}
}

func (f field) value() string {
	if len(f.values) == 0 {
		return ""
	}
	return f.values[0]
}

func (f field) has(value string) bool { return slices.Contains(f.values, value) }

// asTime is text, as a browser's picker refuses a date with no time of day. It spells a time as our pages do.
func (f field) asTime() field {
	f.extra["placeholder"], f.extra["autocomplete"], f.extra["data-time"] = "YYYY-MM-DD [hh:mm]", "off", true
	if at := query.NewReader(url.Values{f.name: f.values}).Time(f.name); !at.IsZero() && at.Nanosecond() == 0 {
		f.values = []string{strings.TrimSuffix(at.Format(time.DateTime), " 00:00:00")}
	}
	return f
}

// Choice is one option of a Select or one box of Checkboxes, which also shows its Hint.
type Choice struct{ Value, Label, Hint string }

// Choices labels codes with their Words.
func Choices[T ~string](codes []T) []Choice {
	choices := Names(codes)
	for i := range choices {
		choices[i].Label = Words(choices[i].Value)
	}
	return choices
}

// Names offers names that people chose, such as sources', spelled as they are.
func Names[T ~string](names []T) []Choice {
	choices := make([]Choice, len(names))
	for i, name := range names {
		choices[i] = Choice{Value: string(name), Label: string(name)}
	}
	return choices
}

// OrAny puts the empty choice first, for a filter.
func OrAny(choices []Choice) []Choice { return append([]Choice{{Label: "Any"}}, choices...) }

// offering adds what the URL asked for, if it is not on offer, so that the filter shown is the filter in force.
func (f field) offering(choices []Choice) []Choice {
	if f.value() == "" || slices.ContainsFunc(choices, func(choice Choice) bool { return f.has(choice.Value) }) {
		return choices
	}
	return append(slices.Clone(choices), Choice{Value: f.value(), Label: f.value()})
}
