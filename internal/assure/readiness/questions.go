package readiness

import (
	"context"
	"slices"

	"github.com/hookledger/hookledger/internal/assure/smoke"
	"github.com/hookledger/hookledger/internal/intake/source"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Report answers the six questions for one source, and a seventh while its counts stay assumed.
type Report struct {
	Summary
	Source  source.Source
	Answers []Answer
	// Replayable is a real event with an entry, for a forced replay. It is empty until there is one.
	Replayable ident.Event
}

// Answer is yes when there is evidence for it and none against.
type Answer struct {
	Question string  `json:"question"`
	Yes      bool    `json:"yes"`
	Proofs   []Proof `json:"evidence"`
}

// Proof is one piece of evidence, for or against. At most one of Run, Delivery and Incidents says where to see it.
type Proof struct {
	Holds     bool           `json:"holds"`
	Text      string         `json:"text"`
	Run       smoke.ID       `json:"run,omitempty"`
	Delivery  ident.Delivery `json:"delivery,omitempty"`
	Incidents bool           `json:"incidents,omitempty"`
}

// Of answers the questions from the newest smoke run, the source's real traffic, its incidents and the catalog.
func Of(ctx context.Context, q postgres.Querier, publicURL string, name ident.Source) (Report, error) {
	found, err := source.Get(ctx, q, name)
	if err != nil {
		return Report{}, err
	}
	summaries, err := Summaries(ctx, q, publicURL, name)
	if err != nil {
		return Report{}, err
	}
	e := evidence{Summary: summaries[name], signsTime: found.WindowSeconds > 0, readsBack: found.ReadsBack()}
	if e.Run != "" && e.Outdated == "" {
		if e.run, err = smoke.Get(ctx, q, e.Run); err != nil {
			return Report{}, err
		}
	}
	e.real, err = trafficOf(ctx, q, name)
	return Report{Summary: e.Summary, Source: found, Answers: e.answers(), Replayable: e.real.Replayable}, err
}

// evidence is all that the answers rest on. run is zero if the newest run is outdated.
type evidence struct {
	Summary
	run       smoke.Run
	real      traffic
	signsTime bool
	readsBack bool
}

func (e evidence) answers() []Answer {
	answers := []Answer{
		e.answer("Does each event have a unique key, stored before any side effect?",
			e.guards(), e.steps(smoke.StepFirst), seen(e.real.Accepted, "A real event was accepted, and its key was stored.")),
		e.answer("Is a repeated event ID acknowledged, with no second debit?",
			e.steps(smoke.StepRetry, smoke.StepCopies), seen(e.real.SameEvent, "A real retry was acknowledged as a duplicate.")),
		e.answer("Does a repeated message ID get no second ledger entry?",
			e.incidents(), e.steps(smoke.StepNewEventID, smoke.StepBooks),
			seen(e.real.SameSubject, "A real event with a new ID was linked to the existing entry.")),
		e.answer("Does a replay add no second inbox row or thread?",
			e.steps(smoke.StepInbound, smoke.StepReplay), seen(e.RealReplay, "A real event was replayed, and added no row.")),
		e.answer("Are signature failures and window rejections counted apart from duplicates?",
			e.steps(smoke.StepStale, smoke.StepTampered, smoke.StepCounters), e.refusals()),
		e.answer("Is the smoke test green, and has a real, already debited event been replayed with no second row?",
			e.smokeTest(), e.realReplay(), e.presentSecret()),
	}
	if !e.CountsAssumed {
		return answers
	}
	remedy := "Have the sender state each message's segments or text, and correct the debits from its log."
	if e.readsBack {
		remedy = "Give the source a working API key, so that its counts are read back."
	}
	return append(answers, e.answer("Is each message debited by its true count of segments?",
		[]Proof{{Text: "Recent debits are still priced as one segment, because their counts are unknown. " + remedy}}))
}

func (e evidence) answer(question string, groups ...[]Proof) Answer {
	proofs := slices.Concat(groups...)
	if len(proofs) == 0 {
		proofs = []Proof{{Text: "No evidence yet: " + e.SmokeProblem() + ".", Run: e.Run}}
	}
	return Answer{Question: question, Yes: !slices.ContainsFunc(proofs, func(proof Proof) bool { return !proof.Holds }), Proofs: proofs}
}

// steps is evidence for a question if the run took all the named steps, and against it if one failed.
func (e evidence) steps(names ...smoke.StepName) []Proof {
	var proofs []Proof
	for _, name := range names {
		step := e.run.Step(name)
		proof := Proof{Holds: step.Result != smoke.Failed, Text: step.Title + ". " + step.Detail, Run: e.Run}
		switch step.Result {
		case smoke.NotRun:
			return nil
		case smoke.Failed:
			return []Proof{proof}
		default:
			proofs = append(proofs, proof)
		}
	}
	return proofs
}

func seen(delivery ident.Delivery, text string) []Proof {
	if delivery == "" {
		return nil
	}
	return []Proof{{Holds: true, Text: text, Delivery: delivery}}
}

func (e evidence) guards() []Proof {
	var proofs []Proof
	for _, guard := range e.MissingGuards {
		proofs = append(proofs, Proof{Text: guard.Describe()})
	}
	return proofs
}

func (e evidence) incidents() []Proof {
	if e.OpenIncidents == 0 {
		return nil
	}
	return []Proof{{Text: "Something was posted twice, and its incident is open.", Incidents: true}}
}

// refusals needs both kinds, where the provider has both.
func (e evidence) refusals() []Proof {
	if e.real.BadSignature == "" || (e.signsTime && e.real.OutOfWindow == "") {
		return nil
	}
	return append(seen(e.real.BadSignature, "A real request was counted as rejected_signature."),
		seen(e.real.OutOfWindow, "A real request was counted as rejected_window.")...)
}

func (e evidence) smokeTest() []Proof {
	if e.Smoke == Green {
		return []Proof{{Holds: true, Text: "The smoke test is green.", Run: e.Run}}
	}
	return []Proof{{Text: "Not yet: " + e.SmokeProblem() + ".", Run: e.Run}}
}

func (e evidence) realReplay() []Proof {
	if e.RealReplay == "" {
		return []Proof{{Text: "No real event has been replayed. The smoke test's own key cannot show that the source's real secret works."}}
	}
	return seen(e.RealReplay, "A real event was verified again on replay, and added no row.")
}

func (e evidence) presentSecret() []Proof {
	if e.SecretProved {
		return []Proof{{Holds: true, Text: "An active secret has verified a real event."}}
	}
	return []Proof{{Text: "The secret may be mistyped or missing. No real event has been verified by a non-expiring secret since the last one was added, or all events are now refused. An event from hookledger send does not count."}}
}
