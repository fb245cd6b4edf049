package account_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"
	"github.com/stretchr/testify/require"

	"github.com/hookledger/hookledger/internal/books/account"
	"github.com/hookledger/hookledger/internal/platform/audit"
	"github.com/hookledger/hookledger/internal/platform/postgres"
	"github.com/hookledger/hookledger/internal/testkit/pgtest"
	"github.com/hookledger/hookledger/internal/value/fault"
	"github.com/hookledger/hookledger/internal/value/ident"
)

const ours = "+12025550100"

var byDefault time.Time

func day(n int) time.Time { return time.Date(2025, time.March, n, 0, 0, 0, 0, time.UTC) }

// desk has the accounts a, b and c, and works on one number.
type desk struct {
	t  *testing.T
	db *sqlx.DB
}

func newDesk(t *testing.T) desk {
	t.Parallel()
	db := pgtest.DB(t)
	db.MustExec(`INSERT INTO accounts (id, name, currency) SELECT id, id, 'USD' FROM unnest('{a,b,c}'::text[]) id`)
	return desk{t, db}
}

func (d desk) add(owner ident.Account, since time.Time) error {
	_, err := account.AddNumber(d.t.Context(), d.db, audit.System, ours, owner, since)
	return err
}

func (d desk) move(to ident.Account, since time.Time) error {
	_, err := account.MoveNumber(d.t.Context(), d.db, audit.System, "+1 (202) 555-0100", to, since)
	return err
}

func (d desk) remove() error { return account.RemoveNumber(d.t.Context(), d.db, audit.System, ours) }

// ownersAt gives a letter for each time: its owner's, or a dash.
func (d desk) ownersAt(times ...time.Time) string {
	history, err := account.GetHistory(d.t.Context(), d.db, ours)
	require.NoError(d.t, err)
	var owners strings.Builder
	for i, at := range times {
		for _, tenure := range history.Tenures {
			if tenure.Covers(at) {
				owners.WriteString(tenure.Account.String())
			}
		}
		if owners.Len() == i {
			owners.WriteString("-")
		}
	}
	return owners.String()
}

func TestTheFirstOwnerHasThePastAndALaterOneDoesNot(t *testing.T) {
	d := newDesk(t)
	require.NoError(t, d.add("a", byDefault))
	owned := time.Now()
	require.ErrorContains(t, d.add("b", byDefault), "belongs to a already; to change its owner or date, move it")
	require.NoError(t, d.remove())
	free := time.Now()
	require.True(t, fault.Is(d.remove(), fault.KindNotFound))
	require.True(t, fault.Is(d.move("b", byDefault), fault.KindNotFound))
	require.NoError(t, d.add("b", byDefault))
	require.Equal(t, "aa-b", d.ownersAt(day(1), owned, free, time.Now()))
}

func TestAMoveLeavesNoGapAndWakesHeldEvents(t *testing.T) {
	d := newDesk(t)
	require.NoError(t, d.add("a", byDefault))
	const revision = `SELECT revision FROM mends WHERE reason = 'unknown_account'`
	var before, after int
	require.NoError(t, d.db.Get(&before, revision))

	moved, err := account.MoveNumber(t.Context(), d.db, audit.System, ours, "b", byDefault)
	require.NoError(t, err)
	require.Equal(t, "abb", d.ownersAt(moved.Since.Add(-time.Microsecond), *moved.Since, time.Now()))
	require.NoError(t, d.db.Get(&after, revision))
	require.Greater(t, after, before)
	require.True(t, fault.Is(d.move("b", byDefault), fault.KindConflict))
	require.ErrorContains(t, d.move("nobody", byDefault), "account")
}

func TestSinceReachesBackAndPutsMistakesRight(t *testing.T) {
	d := newDesk(t)
	owners := func() string { return d.ownersAt(day(1), day(5), day(10), day(15), day(20), time.Now()) }
	require.NoError(t, d.add("a", day(5)))
	require.Equal(t, "-aaaaa", owners())
	require.NoError(t, d.move("b", day(15)))
	require.NoError(t, d.move("b", day(15)), "a repeat changes nothing")
	require.Equal(t, "-aabbb", owners())
	require.NoError(t, d.move("c", day(15)), "the wrong account")
	require.Equal(t, "-aaccc", owners())
	require.NoError(t, d.move("c", day(20)), "the wrong date")
	require.Equal(t, "-aa-cc", owners())
	require.NoError(t, d.remove())
	require.NoError(t, d.add("b", day(10)))
	require.Equal(t, "-abbbb", owners())
	require.NoError(t, d.move("c", account.Beginning))
	require.Equal(t, "cccccc", owners())

	var detail string
	require.NoError(t, d.db.Get(&detail, `SELECT detail FROM audit_log ORDER BY id DESC LIMIT 1`))
	require.Equal(t, "to c since the beginning; was b's since 2025-03-10T00:00:00Z; was a's since 2025-03-05T00:00:00Z until 2025-03-10T00:00:00Z", detail)
	require.ErrorContains(t, d.move("a", time.Now().Add(time.Minute)), "since: is in the future")
}

func TestAServerWhoseClockIsBehindTakesNothingFromThePast(t *testing.T) {
	d := newDesk(t)
	ahead := time.Now().Add(time.Hour).Truncate(time.Second)
	d.db.MustExec(`INSERT INTO tenures (address, account, since, until) VALUES ($1, 'a', NULL, $2), ($1, 'b', $2, NULL)`, ours, ahead)
	require.NoError(t, d.move("c", byDefault))
	require.Equal(t, "abc", d.ownersAt(time.Now(), ahead, ahead.Add(time.Second)))
	require.NoError(t, d.remove())
}

func TestChangesAtOnceNeverOverlap(t *testing.T) {
	d := newDesk(t)
	var all sync.WaitGroup
	for _, owner := range []ident.Account{"a", "b", "c"} {
		all.Go(func() {
			for i := range 10 {
				for _, err := range []error{d.add(owner, byDefault), d.move(owner, day(i+1)), d.move(owner, byDefault), d.remove()} {
					if err != nil && fault.As(err) == nil {
						t.Error(err)
					}
				}
			}
		})
	}
	all.Wait()
	require.Len(t, d.ownersAt(day(1), day(5), day(20), time.Now()), 4)

	_, err := d.db.Exec(`INSERT INTO tenures (address, account, until) VALUES ($1, 'a', now())`, ours)
	require.True(t, postgres.Violates(err, "tenures_never_overlap"), err)
}

func TestAnImportGivesNoEarlierOwnersPast(t *testing.T) {
	d := newDesk(t)
	require.NoError(t, d.add("a", byDefault))
	require.NoError(t, d.remove())
	free := time.Now()
	require.NoError(t, postgres.InTx(t.Context(), d.db, "importing", func(tx *postgres.Tx) error {
		return account.InsertMany(t.Context(), tx, nil, []account.Number{{Address: ours, Account: "b"}, {Address: "12345", Account: "b"}})
	}))
	require.Equal(t, "a-b", d.ownersAt(day(1), free, time.Now()))
	first, err := account.GetHistory(t.Context(), d.db, "12345")
	require.NoError(t, err)
	require.Nil(t, first.Present().Since)
}

func TestWhatCanOwnNothingIsRefusedButStaysRemovable(t *testing.T) {
	d := newDesk(t)
	for _, odd := range []string{"2025550123", "07700900555", "n/a", "-", "+99912345678", "6465550101"} {
		_, err := account.AddNumber(t.Context(), d.db, audit.System, odd, "a", byDefault)
		require.True(t, fault.Is(err, fault.KindInvalid), odd)

		d.db.MustExec(`INSERT INTO tenures (address, account) VALUES ($1, 'a')`, odd)
		require.NoError(t, account.RemoveNumber(t.Context(), d.db, audit.System, odd))
		history, err := account.GetHistory(t.Context(), d.db, odd)
		require.NoError(t, err)
		require.Equal(t, odd+" <nil>", fmt.Sprint(history.Address, " ", history.Present()))
	}
}
