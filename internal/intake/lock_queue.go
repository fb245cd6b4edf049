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
	// Past any of these, the oldest get their 503 early. The bytes leave most of the budget for bodies to other accounts.
	maxLineSubmissions = 2000
	maxLineArrivals    = 10_000
	maxLineBytes       = 2 * MaxBodyBytes
	// The line first queues for an account long enough to see a bulk step out. After that it looks at the others more often.
	firstPatience = time.Second
	laterPatience = 250 * time.Millisecond
)

var errLineFull = errors.New("too much is waiting for locked accounts")

// line holds the submissions that need a locked account, and later ones about the same messages, oldest first.
type line struct {
	mutex   sync.Mutex
	waiters []*waiter
	size    load
	// These index the waiters. They may be out of date until the next group is taken, which only makes one wait a moment.
	locks    leads
	subjects map[string]bool
	// outlasted are the accounts that stayed locked through a wait.
	outlasted map[ident.Account]bool
	joined    chan struct{}
}

type waiter struct {
	*submission
	subjects, owners []string
	// locks has its keys that lead to a locked account.
	locks leads
	// taken is set while the side lane has it.
	taken bool
}

func newLine() *line {
	return &line{locks: leads{}, subjects: map[string]bool{}, outlasted: map[ident.Account]bool{}, joined: make(chan struct{}, 1)}
}

func newWaiter(s *submission, known ...leads) *waiter {
	w := &waiter{submission: s, locks: leads{}}
	w.subjects, w.owners = want(s.arrivals).keys()
	w.learn(known...)
	return w
}

func (w *waiter) learn(known ...leads) {
	for _, key := range slices.Concat(w.subjects, w.owners) {
		for _, locks := range known {
			w.locks.add(key, locks[key]...)
		}
	}
}

func (w *waiter) isAmong(subjects map[string]bool) bool {
	return slices.ContainsFunc(w.subjects, func(subject string) bool { return subjects[subject] })
}

// divert takes in those that must wait, by what it knows and what has just been found, and returns the others.
func (l *line) divert(group []*submission, found leads) (free []*submission) {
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

func (l *line) joinAll(group []*submission) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, member := range group {
		l.join(newWaiter(member))
	}
}

func (l *line) join(w *waiter) {
	if w.background {
		w.fail(errLocked)
		return
	}
	l.add(w)
	for len(l.waiters) > maxLineSubmissions || l.size.arrivals > maxLineArrivals || l.size.bytes > maxLineBytes {
		place := slices.IndexFunc(l.waiters, func(w *waiter) bool { return !w.taken })
		oldest := l.waiters[place]
		l.waiters, l.size = slices.Delete(l.waiters, place, place+1), load{l.size.arrivals - len(oldest.arrivals), l.size.bytes - oldest.bytes}
		oldest.fail(errLineFull)
	}
	select {
	case l.joined <- struct{}{}:
	default:
	}
}

func (l *line) add(w *waiter) {
	l.waiters = append(l.waiters, w)
	l.size.add(w.submission)
	for key, accounts := range w.locks {
		l.locks.add(key, accounts...)
	}
	for _, subject := range w.subjects {
		l.subjects[subject] = true
	}
}

// sift keeps some of the waiters, and indexes them anew.
func (l *line) sift(keep func(*waiter) bool) {
	all := l.waiters
	l.waiters, l.size, l.locks, l.subjects = nil, load{}, leads{}, map[string]bool{}
	for _, w := range all {
		if keep(w) {
			l.add(w)
		}
	}
}

func (l *line) accounts() []ident.Account {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.locks.accounts()
}

// take returns a group that needs no locked account or else one that needs the same, which it then names.
func (l *line) take(free map[ident.Account]bool) ([]*submission, *wait) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	locked := setOf(slices.DeleteFunc(l.locks.accounts(), func(id ident.Account) bool { return free[id] }))
	maps.DeleteFunc(l.outlasted, func(id ident.Account, _ bool) bool { return !locked[id] })
	l.sift(func(w *waiter) bool {
		w.locks.keep(locked)
		return !w.isAbandoned()
	})
	if group := l.pick(func(w *waiter) bool { return len(w.locks) == 0 }); len(group) > 0 || len(l.waiters) == 0 {
		return group, nil
	}
	next := l.nextWait()
	return l.pick(func(w *waiter) bool { return slices.Contains(w.locks.accounts(), next.account) }), next
}

// nextWait is for the first account that may be free soon, among those of waiters that are behind nobody.
func (l *line) nextWait() *wait {
	ahead := map[string]bool{}
	for _, w := range l.waiters {
		for _, id := range w.locks.accounts() {
			if !l.outlasted[id] && !w.isAmong(ahead) {
				return &wait{account: id, patience: firstPatience}
			}
		}
		maps.Copy(ahead, setOf(w.subjects))
	}
	return &wait{account: l.waiters[0].locks.accounts()[0], patience: laterPatience}
}

// pick takes those that suit, unless an earlier one about the same message stays.
func (l *line) pick(suits func(*waiter) bool) (group []*submission) {
	staying, size := map[string]bool{}, load{}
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

// putBack ends a turn. Of those that were taken, the stopped ones keep their places.
// It reports an account that has outlasted a wait for the first time.
func (l *line) putBack(stopped []*submission, found leads, waited *wait) (stuck bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	stays := setOf(stopped)
	l.sift(func(w *waiter) bool {
		answered := w.taken && !stays[w.submission]
		if w.taken = false; len(found) > 0 {
			w.learn(found)
		}
		return !answered
	})
	if waited != nil {
		stuck = waited.outlasted && !l.outlasted[waited.account]
		l.outlasted[waited.account] = waited.outlasted
	}
	return stuck
}
