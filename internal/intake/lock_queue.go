package intake

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hookledger/hookledger/internal/value/ident"
)

const (
	// Past any of these limits, the oldest submissions get their 503 early. The byte limit leaves most of the budget for bodies to other accounts.
	maxQueuedSubmissions = 2000
	maxQueuedArrivals    = 10_000
	maxQueuedBytes       = 2 * MaxBodyBytes
	// The first wait for an account is long enough for a bulk step to end. Later ones are shorter, so that other accounts are checked more often.
	firstLockWait = time.Second
	laterLockWait = 250 * time.Millisecond
)

var errQueueFull = errors.New("too many requests are waiting for locked accounts")

// lockQueue holds the submissions that need a locked account, and later ones about the same messages, oldest first.
type lockQueue struct {
	mutex   sync.Mutex
	waiters []*waiter
	size    groupSize
	// These index the waiters. They may be out of date until the next group is taken, which only makes one wait a moment.
	locks    keyAccounts
	subjects map[string]bool
	// timedOut are the accounts that stayed locked through a wait.
	timedOut map[ident.Account]bool
	joined   chan struct{}
}

type waiter struct {
	*submission
	subjects, owners []string
	// locks has its keys that belong to a locked account.
	locks keyAccounts
	// taken is set while the side lane has it.
	taken bool
}

func newLockQueue() *lockQueue {
	return &lockQueue{locks: keyAccounts{}, subjects: map[string]bool{}, timedOut: map[ident.Account]bool{}, joined: make(chan struct{}, 1)}
}

func newWaiter(s *submission, known ...keyAccounts) *waiter {
	w := &waiter{submission: s, locks: keyAccounts{}}
	w.subjects, w.owners = keysOf(s.arrivals).keys()
	w.learn(known...)
	return w
}

func (w *waiter) learn(known ...keyAccounts) {
	for _, key := range slices.Concat(w.subjects, w.owners) {
		for _, locks := range known {
			w.locks.add(key, locks[key]...)
		}
	}
}

func (w *waiter) isAmong(subjects map[string]bool) bool {
	return slices.ContainsFunc(w.subjects, func(subject string) bool { return subjects[subject] })
}

// divert queues the submissions that must wait, by the locks known so far and those just found, and returns the others.
func (l *lockQueue) divert(group []*submission, found keyAccounts) (free []*submission) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.waiters)+len(found) == 0 {
		return group
	}
	for _, member := range group {
		if w := newWaiter(member, l.locks, found); len(w.locks) > 0 || w.isAmong(l.subjects) {
			l.join(w)
		} else {
			free = append(free, member)
		}
	}
	return free
}

func (l *lockQueue) joinAll(group []*submission) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, member := range group {
		l.join(newWaiter(member))
	}
}

func (l *lockQueue) join(w *waiter) {
	if w.background {
		w.fail(errLocked)
		return
	}
	l.add(w)
	for len(l.waiters) > maxQueuedSubmissions || l.size.arrivals > maxQueuedArrivals || l.size.bytes > maxQueuedBytes {
		place := slices.IndexFunc(l.waiters, func(w *waiter) bool { return !w.taken })
		oldest := l.waiters[place]
		l.waiters, l.size = slices.Delete(l.waiters, place, place+1), groupSize{l.size.arrivals - len(oldest.arrivals), l.size.bytes - oldest.bytes}
		oldest.fail(errQueueFull)
	}
	select {
	case l.joined <- struct{}{}:
	default:
	}
}

func (l *lockQueue) add(w *waiter) {
	l.waiters = append(l.waiters, w)
	l.size.add(w.submission)
	for key, accounts := range w.locks {
		l.locks.add(key, accounts...)
	}
	for _, subject := range w.subjects {
		l.subjects[subject] = true
	}
}

// filter keeps some of the waiters, and indexes them anew.
func (l *lockQueue) filter(keep func(*waiter) bool) {
	all := l.waiters
	l.waiters, l.size, l.locks, l.subjects = nil, groupSize{}, keyAccounts{}, map[string]bool{}
	for _, w := range all {
		if keep(w) {
			l.add(w)
		}
	}
}

func (l *lockQueue) accounts() []ident.Account {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.locks.accounts()
}

// take returns a group that needs no locked account. Failing that, it returns a group that needs one account, and the wait for it.
func (l *lockQueue) take(free map[ident.Account]bool) ([]*submission, *wait) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	locked := setOf(slices.DeleteFunc(l.locks.accounts(), func(id ident.Account) bool { return free[id] }))
	maps.DeleteFunc(l.timedOut, func(id ident.Account, _ bool) bool { return !locked[id] })
	l.filter(func(w *waiter) bool {
		w.locks.keep(locked)
		return !w.isAbandoned()
	})
	if group := l.pick(func(w *waiter) bool { return len(w.locks) == 0 }); len(group) > 0 || len(l.waiters) == 0 {
		return group, nil
	}
	next := l.nextWait()
	return l.pick(func(w *waiter) bool { return slices.Contains(w.locks.accounts(), next.account) }), next
}

// nextWait picks the first account that has not timed out yet, among the waiters with no earlier one about the same message.
func (l *lockQueue) nextWait() *wait {
	ahead := map[string]bool{}
	for _, w := range l.waiters {
		for _, id := range w.locks.accounts() {
			if !l.timedOut[id] && !w.isAmong(ahead) {
				return &wait{account: id, maxWait: firstLockWait}
			}
		}
		maps.Copy(ahead, setOf(w.subjects))
	}
	return &wait{account: l.waiters[0].locks.accounts()[0], maxWait: laterLockWait}
}

// pick takes the waiters that suit, except those behind a waiter that stays and is about the same message.
func (l *lockQueue) pick(suits func(*waiter) bool) (group []*submission) {
	staying, size := map[string]bool{}, groupSize{}
	for _, w := range l.waiters {
		if w.taken = !size.fillsGroup() && suits(w) && !w.isAmong(staying); w.taken {
			group = append(group, w.submission)
			size.add(w.submission)
		} else {
			maps.Copy(staying, setOf(w.subjects))
		}
	}
	return group
}

// putBack ends a turn: answered waiters leave, and stopped ones keep their places.
// It reports whether the wait for an account has timed out for the first time.
func (l *lockQueue) putBack(stopped []*submission, found keyAccounts, waited *wait) (stuck bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	stays := setOf(stopped)
	l.filter(func(w *waiter) bool {
		answered := w.taken && !stays[w.submission]
		if w.taken = false; len(found) > 0 {
			w.learn(found)
		}
		return !answered
	})
	if waited != nil {
		stuck = waited.timedOut && !l.timedOut[waited.account]
		l.timedOut[waited.account] = waited.timedOut
	}
	return stuck
}
