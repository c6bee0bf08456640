package budget_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/dphist/dphist/budget"
)

func newLedger(t *testing.T, total budget.Budget, user string) budget.Ledger {
	t.Helper()
	l := budget.Ledger(filepath.Join(t.TempDir(), "ledger"))
	if err := l.Init(total, user); err != nil {
		t.Fatal(err)
	}
	return l
}

func pure(t *testing.T, epsilon string) budget.Charge {
	return budget.Charge{Budget: parse(t, epsilon, "", "")}
}

func TestLedgerCurrencies(t *testing.T) {
	converted, _ := parse(t, "", "", "0.001").AtDelta("1e-6")
	totals := []budget.Budget{parse(t, "1", "", ""), parse(t, "1", "1e-5", ""), parse(t, "", "", "1")}
	for spent, costs := range map[[3]string][3]string{ // a cost for each total; none is a refusal
		{"0.1", "", ""}:       {"ε = 0.1", "ε = 0.1", "ρ = 0.005"},
		{"1e-9", "", ""}:      {"ε = 1e-09", "ε = 1e-09", "ρ = 5e-19"},
		{"1/3", "", ""}:       {"ε = 1/3", "ε = 1/3", "ρ = 1/18"},
		{"0.1", "1e-6", ""}:   {"", "ε = 0.1, δ = 1e-06", ""},
		{"0.1", "1e-4", ""}:   {"", "", ""},
		{"", "", "0.001"}:     {"", "", "ρ = 0.001"},
		{"", "1e-6", "0.001"}: {"", converted.String(), "ρ = 0.001"},
	} {
		for i, total := range totals {
			l := newLedger(t, total, "")
			_, refusal := l.Charge(budget.Charge{Budget: parse(t, spent[0], spent[1], spent[2])})
			s, err := l.Read()
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			for _, e := range s.Entries {
				got += e.Cost.String()
			}
			if got != costs[i] || errors.Is(refusal, budget.ErrRefused) != (got == "") {
				t.Errorf("%q from %v: cost %q and %v, want %q", spent, total, got, refusal, costs[i])
			}
		}
	}
}

func TestLedgerHasOneUnit(t *testing.T) {
	for _, fixed := range []string{"", "patient"} {
		l := newLedger(t, parse(t, "1", "", ""), fixed)
		for _, user := range []string{"", "patient", "household"} {
			_, err := l.Charge(budget.Charge{Budget: parse(t, "0.1", "", ""), User: user})
			if errors.Is(err, budget.ErrRefused) != (user != fixed) {
				t.Errorf("%q on a ledger of %q: %v", user, fixed, err)
			}
		}
	}
}

func TestDamagedLedgerRefuses(t *testing.T) {
	l := newLedger(t, parse(t, "1", "", ""), "")
	if _, err := l.Charge(pure(t, "0.5")); err != nil {
		t.Fatal(err)
	}
	sound, _ := os.ReadFile(string(l))
	damaged := [][]byte{append(bytes.Clone(sound), "{}"...)}
	for i := range sound {
		flipped := bytes.Clone(sound)
		flipped[i] ^= 1
		damaged = append(damaged, sound[:i], flipped)
	}
	for _, text := range damaged {
		if err := os.WriteFile(string(l), text, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := l.Charge(pure(t, "0.1")); !errors.Is(err, budget.ErrRefused) {
			t.Fatalf("got %v for\n%s", err, text)
		}
	}
	_ = os.WriteFile(string(l), bytes.Replace(sound, []byte(`"version": 1`), []byte(`"version": 2`), 1), 0o600)
	if _, err := l.Read(); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later version: %v", err)
	}
	if err := l.Init(parse(t, "1", "", ""), ""); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Init over a file: %v", err)
	}
}

func TestEveryPathLeadsToOneLock(t *testing.T) {
	l := newLedger(t, parse(t, "1", "", ""), "")
	link := filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(string(l), link); err != nil {
		t.Skip(err)
	}
	var passed atomic.Int64
	var group sync.WaitGroup
	for i := range 40 {
		group.Go(func() {
			if _, err := []budget.Ledger{l, budget.Ledger(link)}[i%2].Charge(pure(t, "1/15")); err == nil {
				passed.Add(1)
			} else if !errors.Is(err, budget.ErrRefused) {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if s, err := l.Read(); err != nil || passed.Load() != 15 || len(s.Entries) != 15 || s.Left().Epsilon.Sign() != 0 {
		t.Errorf("%d passed, leaving %+v and %v", passed.Load(), s, err)
	}
	if err := os.Link(string(l), string(l)+"2"); err != nil {
		t.Skip(err)
	}
	if _, err := l.Charge(pure(t, "1")); err == nil || !strings.Contains(err.Error(), "hard link") {
		t.Errorf("a hard link: %v", err)
	}
}
