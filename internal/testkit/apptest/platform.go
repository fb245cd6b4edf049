package apptest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/hookledger/hookledger/internal/books/reservation"
	"github.com/hookledger/hookledger/internal/intake"
	"github.com/hookledger/hookledger/internal/platform/auth"
	"github.com/hookledger/hookledger/internal/value/ident"
)

// Platform is a client of the reservations API, with a sender's key.
type Platform struct {
	URL string
	key string
	app *App
}

// Platform makes one with a key for all accounts.
func (a *App) Platform() Platform { return Platform{URL: a.URL, key: a.Key(auth.Sender), app: a} }

// Answer is a reservation, or the problem with one. Its Status is 0 where no answer came.
type Answer struct {
	Status         int
	ID             ident.Reservation
	State          reservation.State
	Amount         string
	Reason, Detail string
	Passes         []intake.Pass `json:"pass_to_provider"`
}

// Reserve asks for an SMS to Outside. Each of more is a member of the body, which overrides one of the same name.
func (p Platform) Reserve(owner ident.Account, reference string, more ...string) Answer {
	members := append([]string{fmt.Sprintf(`"account": %q, "reference": %q, "to": %q`, owner, reference, Outside)}, more...)
	return p.post("", "{"+strings.Join(members, ", ")+"}")
}

// Link links a reservation to a source's message.
func (p Platform) Link(id ident.Reservation, name ident.Source, messageID string) Answer {
	return p.post("/"+id.String()+"/link", fmt.Sprintf(`{"source": %q, "message_id": %q}`, name, messageID))
}

// Release releases a reservation.
func (p Platform) Release(id ident.Reservation) Answer { return p.post("/"+id.String()+"/release", "") }

func (p Platform) post(path, body string) (answer Answer) {
	request, err := http.NewRequestWithContext(p.app.t.Context(), http.MethodPost, p.URL+"/api/v1/reservations"+path, strings.NewReader(body))
	if err != nil {
		return Answer{Detail: err.Error()}
	}
	request.Header.Set("Authorization", "Bearer "+p.key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Answer{Detail: err.Error()}
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return Answer{Detail: err.Error()}
	}
	answer.Status = response.StatusCode
	return answer
}

// PassSeconds ages an account's reservations and their total, as if that much time had gone by.
func (a *App) PassSeconds(id ident.Account, seconds int) {
	a.t.Helper()
	a.Exec(`
		WITH locked AS (SELECT id FROM accounts WHERE id = $1 FOR NO KEY UPDATE),
		total AS (UPDATE reserved_totals SET as_of = as_of - make_interval(secs => $2) WHERE account = (SELECT id FROM locked))
		UPDATE reservations SET created_at = created_at - make_interval(secs => $2), expires_at = expires_at - make_interval(secs => $2)
		WHERE account = (SELECT id FROM locked)`, id, seconds)
}
