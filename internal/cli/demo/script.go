package demo

import (
	"fmt"
	"time"

	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake/provider"
	"github.com/hookledger/hookledger/internal/intake/sender"
	"github.com/hookledger/hookledger/internal/value/address"
	"github.com/hookledger/hookledger/internal/value/event"
	"github.com/hookledger/hookledger/internal/value/ident"
	"github.com/hookledger/hookledger/internal/value/money"
)

// script is the demo's traffic. It stops at the first request that gets no outcome.
type script struct {
	senders map[provider.Name]sender.Sender
	post    func(provider.Request) (sender.Reply, error)
	reserve func(reference string, draft reservation.Draft) (reservation.Reservation, error)
	err     error
}

func (s *script) play() error {
	s.send("stripe", topUp("demo-pay-1", bakery, "50"))
	s.send("standard", topUp("demo-pay-2", clinic, "20"))
	s.carriers()
	s.conversations()
	s.reservations()
	s.troubles()

	ticket := message(TicketEventID, "demo-m-ticket", event.Sent, bakeryNumber, "+12025550142", "Your order is ready for collection.")
	ticket.Account, ticket.Amount, ticket.Currency = bakery, new(money.Must("0.0079")), "USD"
	for ticket.Attempt = range 3 {
		s.send("standard", ticket)
	}
	return s.err
}

// carriers sends ordinary traffic, of which some is retried.
func (s *script) carriers() {
	for _, name := range []provider.Name{"twilio", "telnyx", "vonage", "whatsapp"} {
		for n := range 6 {
			id, to := fmt.Sprintf("demo-%s-%d", name, n), address.Address(fmt.Sprintf("+120255501%02d", 50+n))
			last := event.Delivered
			if n == 4 {
				last = event.Failed
			}
			for _, status := range []event.Status{event.Sent, last} {
				sample := message(id+"-"+string(status), id, status, clinicNumber, to, "Reminder: your appointment is tomorrow at 10:00.")
				s.send(name, sample)
				if sample.Attempt++; n%3 == 0 {
					s.send(name, sample)
				}
			}
		}
	}
}

func (s *script) conversations() {
	for n, text := range []string{"Can I collect it at five?", "שלום, ההזמנה שלי מוכנה?", "สวัสดีค่ะ ร้านเปิดกี่โมงคะ"} {
		id, person := fmt.Sprintf("demo-in-%d", n), address.Address(fmt.Sprintf("+4477009001%02d", n))
		s.send("standard", message(id, id, event.Received, person, bakeryNumber, text))
		s.send("standard", message(id+"-resent", id, event.Received, person, bakeryNumber, text))
		s.send("standard", message(id+"-reply", id+"-reply", event.Delivered, bakeryNumber, person, "Yes, we are open until six."))
	}
}

// reservations asks before sending from a number that customers share. One message goes out, one fails, and one is yet to be sent.
func (s *script) reservations() {
	const offer = "Our summer menu starts on Monday: rye with walnuts, apricot tarts and cold coffee. " +
		"Show this message at the counter before Friday, and your second loaf is on us. Reply STOP to opt out."
	for n, status := range []event.Status{event.Delivered, event.Failed, ""} {
		id, to := fmt.Sprintf("demo-offer-%d", n+1), fmt.Sprintf("+120255501%02d", 60+n)
		var granted reservation.Reservation
		if s.err == nil {
			granted, s.err = s.reserve(id, reservation.Draft{Account: bakery, To: to, Text: offer})
		}
		if status != "" {
			sample := message(id, id, status, sharedNumber, address.Address(to), "")
			sample.Reservation = granted.ID
			s.send("twilio", sample)
		}
	}
}

// troubles sends one of each thing that can go wrong.
func (s *script) troubles() {
	sent := func(id string) provider.Sample {
		return message(id, "m-"+id, event.Sent, bakeryNumber, "+12025550143", "Fresh bread at eight.")
	}
	changed := sent("demo-conflict")
	s.send("standard", changed)
	changed.Text = "Fresh bread at nine."
	s.send("standard", changed)

	queued := sent("demo-queued")
	queued.Type = "message.queued"
	s.send("standard", queued)
	queued.EventID += "-resent"
	s.send("standard", queued)

	unowned, unrated, unknown := sent("demo-unknown-account"), sent("demo-no-rate"), sent("demo-dropped")
	stale, incomplete := sent("demo-stale"), sent("demo-malformed")
	unowned.From = "+13035550199"
	unrated.To = "+61491570156"
	unknown.Type = "contact.updated"
	stale.SignedAt = time.Now().Add(-time.Hour)
	incomplete.To = ""
	for _, sample := range []provider.Sample{unowned, unrated, unknown, stale, incomplete} {
		s.send("standard", sample)
	}
	s.send("standard", sent("demo-forged"), sender.Tamper)
}

func (s *script) send(name provider.Name, sample provider.Sample, changes ...func(provider.Request) provider.Request) {
	if s.err != nil {
		return
	}
	request, err := s.senders[name].Sign(sample)
	for _, change := range changes {
		request = change(request)
	}
	var reply sender.Reply
	if err == nil {
		reply, err = s.post(request)
	}
	if err == nil && reply.Outcome == "" {
		err = fmt.Errorf("the answer was %d: %s", reply.Status, reply.Detail)
	}
	if err != nil {
		s.err = fmt.Errorf("%s through %s: %w", sample.EventID, name, err)
	}
}

func message(eventID, messageID string, status event.Status, from, to address.Address, text string) provider.Sample {
	return provider.Sample{
		EventID: eventID, SubjectID: messageID, Type: event.Type("message." + status), From: from, To: to, Text: text, OccurredAt: time.Now(),
	}
}

func topUp(id string, to ident.Account, amount string) provider.Sample {
	return provider.Sample{
		EventID: id, SubjectID: id, Type: "payment.succeeded", Account: to, Amount: new(money.Must(amount)), Currency: "USD", OccurredAt: time.Now(),
	}
}
