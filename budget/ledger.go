package budget

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/dphist/dphist/internal/atomicfile"
	"github.com/dphist/dphist/internal/filelock"
	"github.com/dphist/dphist/internal/usage"
)

// ErrRefused marks, for errors.Is, a charge that a ledger would not take: it is
// more than is left, in another currency or for another unit, or the ledger is damaged.
var ErrRefused = errors.New("the budget was refused")

// A Ledger is the path of a file that holds a total budget and what has been
// charged to it. Any number of processes and goroutines may use one at once.
type Ledger string

// A Charge is what one release asks of a ledger. All of it is public.
type Charge struct {
	Budget Budget `json:"budget"`
	// User names the column that tells people apart. It is empty where a row is protected.
	User string `json:"user,omitempty"`
	What string `json:"what"`
}

// An Entry is a charge that was made.
type Entry struct {
	Time time.Time `json:"time"`
	Charge
	// Cost is the charge in the ledger's currency.
	Cost Amount `json:"cost"`
}

// A Statement is the contents of a ledger.
type Statement struct {
	// Total fixes the currency: a pure ε, an (ε, δ) or a ρ.
	Total Budget `json:"total"`
	// User fixes the privacy unit, as in [Charge].
	User    string  `json:"user,omitempty"`
	Entries []Entry `json:"entries"`
}

// Init creates the ledger, and never replaces a file. It protects a row, or
// where user names a column, a person with all their rows.
func (l Ledger) Init(total Budget, user string) error {
	if err := cmp.Or(l.checkPlace(), CheckTotal(total)); err != nil {
		return err
	}
	err := (&Statement{Total: total, User: user}).save(string(l), atomicfile.Durable{New: true})
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s: %w, and a new ledger never replaces one", l, fs.ErrExist)
	}
	return err
}

// CheckTotal reports a budget that cannot be a ledger's total.
func CheckTotal(total Budget) error {
	switch {
	case total.epsilon == nil && total.rho == nil:
		return ErrMissing
	case total.convertAt != nil:
		return errors.New("a ledger has one currency: give rho alone, or epsilon with or without delta")
	}
	return nil
}

// Read returns the ledger's contents.
func (l Ledger) Read() (*Statement, error) {
	if err := l.checkPlace(); err != nil {
		return nil, err
	}
	s, err := load(string(l))
	return s, l.explain(err)
}

// Check returns what a charge would leave, and charges nothing.
func (l Ledger) Check(c Charge) (left Amount, err error) {
	return l.enter(c, func(*Statement, string) error { return nil })
}

// Charge records a charge, and returns what is left. When it returns no error
// the charge is on the disk, and only then may the release be shown.
func (l Ledger) Charge(c Charge) (left Amount, err error) {
	return l.enter(c, func(s *Statement, path string) error { return s.save(path, atomicfile.Durable{SameOwner: true}) })
}

// enter adds a charge to the statement and hands that to keep, all under the lock.
func (l Ledger) enter(c Charge, keep func(s *Statement, path string) error) (left Amount, err error) {
	if err := l.checkPlace(); err != nil {
		return left, err
	}
	lock, err := filelock.Acquire(string(l))
	if err != nil {
		return left, l.explain(err)
	}
	defer lock.Release()
	s, err := load(lock.Path)
	if errors.Is(err, errUnsound) {
		return left, fmt.Errorf("%w: %w", ErrRefused, err)
	} else if err != nil {
		return left, err
	}
	if err := s.add(c); err != nil {
		return left, fmt.Errorf("%w: the ledger %s %w", ErrRefused, l, err)
	}
	if err := keep(s, lock.Path); err != nil {
		return left, err
	}
	return s.Left(), nil
}

func (l Ledger) checkPlace() error {
	if usage.IsURL(string(l)) {
		return usage.Errorf("the ledger %s is a URL, but a ledger must be on a file system that can lock, "+
			"or two releases could spend the same budget: keep it on a local or NFS disk", l)
	}
	return nil
}

func (l Ledger) explain(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the ledger %s: %w; `dphist budget init` makes one", l, fs.ErrNotExist)
	}
	return err
}

// add's errors continue a sentence whose subject is the ledger.
func (s *Statement) add(c Charge) error {
	if c.User != s.User {
		return fmt.Errorf("protects %s, and this release protects %s", UnitName(s.User), UnitName(c.User))
	}
	cost, err := s.Total.costOf(c.Budget)
	if err != nil {
		return err
	}
	if left := s.Left(); !left.covers(cost) {
		return fmt.Errorf("has %v left of %v, and this costs %v", left, s.Total, cost)
	}
	s.Entries = append(s.Entries, Entry{time.Now().UTC().Truncate(time.Second), c, cost})
	return nil
}

// Spent returns the exact sum of the entries.
func (s *Statement) Spent() Amount {
	sum := s.Total.amount()
	sum.subtract(s.Left())
	return sum
}

// Left returns what may still be spent.
func (s *Statement) Left() Amount {
	left := s.Total.amount()
	for _, e := range s.Entries {
		left.subtract(e.Cost)
	}
	return left
}

// UnitName says in words who is protected, given the User of a [Charge] or a [Statement].
func UnitName(user string) string {
	if user == "" {
		return "a row"
	}
	return fmt.Sprintf("a person by the column %q", user)
}
